"""Compares Weft with other ways to run many commands on two slots, side by side. Prints Markdown tables."""

import argparse
import itertools
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import measures
import workloads
from tools import Tool, all_tools


def print_table(title: str, headings: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for cells in (["Tool", *headings], ["---"] + ["--:"] * len(headings), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)


def rate_graphs(size: int) -> dict[str, workloads.Graph]:
    return {"Start-up": workloads.bag(1), "Bag": workloads.bag(size), "Chain": workloads.chain(size // 2),
            "Layers": workloads.layers(size)}


def compare_rates(tools: list[Tool], options: argparse.Namespace) -> None:
    graphs = {False: rate_graphs(options.tasks), True: rate_graphs(options.tasks // 5)}
    timings: dict[tuple[str, str], list[measures.Timing]] = {}
    # The tools take turns, so that a drift of the machine touches all alike.
    for turn, shape, tool in itertools.product(range(options.repeat), graphs[False], tools):
        if turn > 0 and tool.is_slow:
            continue
        if timing := measures.time_once(tool, graphs[tool.is_slow][shape]):
            timings.setdefault((tool.name, shape), []).append(timing)
    best = {key: min(some, key=lambda timing: timing.whole) for key, some in timings.items()}

    def rate(tool: Tool, shape: str) -> float | None:
        if not (timing := best.get((tool.name, shape))):
            return None
        size = len(graphs[tool.is_slow][shape])
        if timing.runs:
            return size / timing.runs[0]
        beyond_start = timing.whole - best[tool.name, "Start-up"].whole
        return (size - 1) / beyond_start if beyond_start > 0 else None

    def cell(tool: Tool, shape: str) -> str:
        own = rate(tool, shape)
        base = next((rate(peer, shape) for peer in tools if peer.name == "make"), None)
        return (f"{own:,.0f}" if own else "") + (f" ({own / base:.2f})" if own and base else "")

    shapes = list(graphs[False])[1:]
    print_table(f"Tasks a second, start-up aside (and as a multiple of make's); best of {options.repeat}. "
                "Tools with * ran once, on a fifth of the tasks",
                [f"{shape} of {len(graphs[False][shape]):,}" for shape in shapes] + ["Start-up"],
                [[tool.name + " *" * tool.is_slow, *(cell(tool, shape) for shape in shapes),
                  f"{best[tool.name, 'Start-up'].whole:.3f} s"] for tool in tools])


def compare_waiting(tools: list[Tool], _: argparse.Namespace) -> None:
    short, long = 0.2, 8
    rows = []
    for tool in tools:
        if found := measures.gaps_and_idle_cores(tool, [short] * 5 + [long]):
            (*gaps, last_gap), idle = found
            rows.append([tool.name, f"{statistics.median(gaps) * 1000:.1f} ms", f"{last_gap * 1000:.1f} ms",
                         f"{idle:.2%}"])
    print_table("From a parent's end to its child's start, through a shell and `date`; CPU while waiting",
                [f"After {short} s", f"After {long} s", "Idle, of a core"], rows)


def compare_pipeline(tools: list[Tool], options: argparse.Namespace) -> None:
    pairs: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory(prefix="weft-samples-") as folder:
        samples = workloads.write_samples(Path(folder))
        graphs = [workloads.pipeline(order) for order in workloads.orders(samples, options.shuffles)]
        for graph, tool in itertools.product(graphs, tools):
            if pair := measures.first_and_second_run(tool, graph):
                pairs.setdefault(tool.name, []).append(pair)

    def cell(times: Sequence[float]) -> str:
        return f"{statistics.mean(times):.2f} s ({min(times):.2f} to {max(times):.2f})"

    print_table(f"A pipeline of {len(graphs[0])} unequal tasks: the mean and range of {len(graphs)} orders. "
                "Start-up is included, except in the second run of a tool with *, which stays alive",
                ["First run", "Second run"],
                [[tool.name + " *" * tool.has_session, *map(cell, zip(*pairs[tool.name]))]
                 for tool in tools if tool.name in pairs])


def main() -> None:
    parts = {"rates": compare_rates, "waiting": compare_waiting, "pipeline": compare_pipeline}
    parser = argparse.ArgumentParser(prog="benchmarks/peers", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tools", nargs="+", help="only these, by the names in the tables")
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--shuffles", type=int, default=2, help="of the pipeline; each also runs reversed")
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
