"""Compares Weft with other ways to run many commands on two slots, side by side. Prints Markdown tables."""

import argparse
import math
import statistics
import sys
from pathlib import Path

import measures
import workloads
from tools import Tool, all_tools


def print_table(title: str, headings: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for cells in (["Tool", *headings], ["---"] + ["--:"] * len(headings), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)


def cell(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)


def compare_rates(tools: list[Tool], options: argparse.Namespace) -> None:
    size = options.tasks
    graphs = {"Start-up": workloads.bag(1), "Bag": workloads.bag(size), "Chain": workloads.chain(size // 2),
              "Layers": workloads.layers(size)}
    best: dict[tuple[str, str], float] = {}
    for _ in range(options.repeat):  # The tools take turns, so that a drift of the machine touches all alike.
        for shape, graph in graphs.items():
            for tool in tools:
                if (time := measures.seconds(tool, graph)) is not None:
                    best[tool.name, shape] = min(time, best.get((tool.name, shape), math.inf))
    rates = {(name, shape): (len(graphs[shape]) - 1) / (time - best[name, "Start-up"])
             for (name, shape), time in best.items() if time > best[name, "Start-up"]}

    def rate(name: str, shape: str) -> str:
        own, base = rates.get((name, shape)), rates.get(("make", shape))
        return cell(own, "{:,.0f}") + (f" ({own / base:.2f})" if own and base else "")

    shapes = list(graphs)[1:]
    print_table(f"Tasks a second, start-up aside (and as a multiple of make's); best of {options.repeat}",
                [f"{shape} of {len(graphs[shape]):,}" for shape in shapes] + ["Start-up"],
                [[tool.name, *(rate(tool.name, shape) for shape in shapes),
                  f"{best[tool.name, 'Start-up']:.3f} s"] for tool in tools])


def compare_waiting(tools: list[Tool], options: argparse.Namespace) -> None:
    def hand_over(tool: Tool, parent_seconds: float, times: int) -> str:
        gaps = [measures.hand_over_seconds(tool, parent_seconds) for _ in range(times)]
        known = [gap * 1000 for gap in gaps if gap is not None]
        return f"{statistics.median(known):.1f} ms" if known else ""

    print_table("From a parent's end to its child's start, through a shell and `date`; CPU while waiting",
                ["After 0.2 s", "After 15 s", "Idle, of a core"],
                [[tool.name, hand_over(tool, 0.2, options.repeat), hand_over(tool, 15, 1),
                  cell(measures.idle_cores(tool), "{:.2%}")] for tool in tools
                 if tool.name not in ("floor", "empty-mpi")])


def compare_pipeline(tools: list[Tool], _: argparse.Namespace) -> None:
    graph = workloads.pipeline()
    times = {tool.name: measures.first_and_second_run(tool, graph) for tool in tools}
    print_table(f"A pipeline of {len(graph)} unequal tasks, start-up included", ["First run", "Second run"],
                [[name, *(cell(time, "{:.2f} s") for time in pair)]
                 for name, pair in times.items() if pair[0]])


def main() -> None:
    parts = {"rates": compare_rates, "waiting": compare_waiting, "pipeline": compare_pipeline}
    parser = argparse.ArgumentParser(prog="benchmarks/peers", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tools", nargs="+", help="only these, by the names in the tables")
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--python", default=sys.executable, help="the one that has Parsl, Dask and TaskVine")
    options = parser.parse_args()

    tools = [tool for tool in all_tools(options.build.resolve(), options.python)
             if not options.tools or tool.name in options.tools]
    if missing := [tool.name for tool in tools if not tool.installed]:
        print("Not installed:", ", ".join(missing))
    for part in options.parts:
        parts[part]([tool for tool in tools if tool.installed], options)


main()
