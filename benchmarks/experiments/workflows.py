"""Makespans of single graphs: recorded workflows against HEFT, and STG graphs against their optima."""

import csv
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice, product
from statistics import fmean, geometric_mean

import heft
from runs import Run, Weft, print_table

SPEEDS = {"equal": [1.0], "0.5, 1, 1.5, 2": [0.5, 1.0, 1.5, 2.0]}


def heft_makespan(run: Run, speeds: list[float]) -> float:
    costs = [[work / speed for speed in speeds] for work in run.tasks["work"].tolist()]
    pairs = zip(run.edges["parent"].tolist(), run.edges["child"].tolist())
    return heft.makespan(costs, [(parent, child, 0.0) for parent, child in pairs])


def against_heft(weft: Weft, options: Namespace) -> None:
    """Simulated makespan over HEFT's, on agents of one CPU."""
    def rows() -> Iterator[list[object]]:
        for count, (label, pattern) in product(options.agents, SPEEDS.items()):
            speeds = list(islice(cycle(pattern), count))
            cluster = weft.write("cluster.json", {"agents": [{"cpus": 1, "speed": one} for one in speeds]})
            runs = (weft.simulate("--cluster", cluster, file) for file in options.files)
            ratios = [run.makespan / heft_makespan(run, speeds) for run in runs]
            figures = geometric_mean(ratios), min(ratios), max(ratios)
            yield [count, label, *(f"{figure:.3f}" for figure in figures)]

    print_table(["Agents", "Speeds", "Makespan over HEFT's, geometric mean", "Best", "Worst"], rows())


def heft_example(_: Weft, options: Namespace) -> None:
    """HEFT's makespan on a table of costs; 80 for the example of its paper."""
    print(f"{heft.example_makespan(options.file):g}")


def against_optima(weft: Weft, options: Namespace) -> None:
    """The gap to the optimal makespans of Standard Task Graphs."""
    gaps: dict[int, list[float]] = defaultdict(list)
    with open(options.optima, newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            run = weft.simulate("--agents", row["processors"], options.optima.parent / row["file"])
            gaps[int(row["processors"])].append(run.makespan / float(row["optimal"]) - 1)
    print_table(["Agents", "Graphs", "Mean gap", "Worst gap"],
                ([count, len(each), f"{fmean(each):.2%}", f"{max(each):.2%}"]
                 for count, each in gaps.items()))
