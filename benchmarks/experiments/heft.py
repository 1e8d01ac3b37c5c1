"""HEFT with insertion (Topcuoglu, Hariri and Wu, 2002): the static baseline for makespans."""

import graphlib
import heapq
import json
from pathlib import Path
from statistics import fmean

Edge = tuple[int, int, float]  # Parent, child, and the transfer time between two processors.


def upward_ranks(costs: list[list[float]], children: list[dict[int, float]]) -> list[float]:
    ranks = [0.0] * len(costs)
    for task in graphlib.TopologicalSorter(dict(enumerate(children))).static_order():
        tail = max((transfer + ranks[child] for child, transfer in children[task].items()), default=0.0)
        ranks[task] = round(fmean(costs[task]) + tail, 9)  # Rounded, so that ties go by task number.
    return ranks


def earliest_gap(busy: list[tuple[float, float]], start: float, duration: float) -> float:
    for busy_from, busy_until in busy:
        if start + duration <= busy_from:
            break
        start = max(start, busy_until)
    return start


def makespan(costs: list[list[float]], edges: list[Edge]) -> float:
    """`costs[task][processor]` is a run time."""
    children: list[dict[int, float]] = [{} for _ in costs]
    parents: list[dict[int, float]] = [{} for _ in costs]
    for parent, child, transfer in edges:
        children[parent][child] = parents[child][parent] = transfer
    ranks = upward_ranks(costs, children)
    unplaced_parents = [len(inputs) for inputs in parents]
    ready = sorted((-ranks[task], task) for task, count in enumerate(unplaced_parents) if count == 0)
    busy: list[list[tuple[float, float]]] = [[] for _ in costs[0]]
    placed: dict[int, tuple[float, int]] = {}
    while ready:
        task = heapq.heappop(ready)[1]
        offers = []
        for processor, duration in enumerate(costs[task]):
            arrivals = (placed[parent][0] + (0 if placed[parent][1] == processor else transfer)
                        for parent, transfer in parents[task].items())
            start = earliest_gap(busy[processor], max(arrivals, default=0.0), duration)
            offers.append((start + duration, processor, start))
        end, processor, start = min(offers)
        busy[processor] = sorted([*busy[processor], (start, end)])
        placed[task] = (end, processor)
        for child in children[task]:
            unplaced_parents[child] -= 1
            if unplaced_parents[child] == 0:
                heapq.heappush(ready, (-ranks[child], child))
    return max(placed.values())[0]


def example_makespan(path: Path) -> float:
    """Of a JSON file with `computation_cost` by task, and `edges` of `src`, `dst` and `cost`."""
    example = json.loads(path.read_text())
    number = {name: task for task, name in enumerate(example["computation_cost"])}
    edges = [(number[edge["src"]], number[edge["dst"]], edge["cost"]) for edge in example["edges"]]
    return makespan(list(example["computation_cost"].values()), edges)
