"""The graphs that every tool is given."""

import random
from dataclasses import dataclass, field


@dataclass
class Task:
    argv: list[str]
    parents: list[int] = field(default_factory=list)  # Earlier positions in the graph.


Graph = list[Task]

NOTHING = ["/bin/true"]


def shell(text: str) -> list[str]:
    return ["/bin/sh", "-c", text]


def bag(size: int) -> Graph:
    return [Task(NOTHING) for _ in range(size)]


def chain(size: int) -> Graph:
    return [Task(NOTHING, [number - 1] if number else []) for number in range(size)]


def layers(size: int, width: int = 100) -> Graph:
    """Each task has three parents in the layer before."""
    choose = random.Random(1)
    graph = bag(width)
    while len(graph) < size:
        above = range(len(graph) - width, len(graph))
        graph += [Task(NOTHING, choose.sample(above, 3)) for _ in range(width)]
    return graph


def hand_over(parent_seconds: float) -> Graph:
    """Each task stamps the time. There are two children, so that one needs the slot that was idle."""
    return [Task(shell(f"sleep {parent_seconds}; exec date +%s.%N > parent")),
            *(Task(shell(f"date +%s.%N > child{number}; exec sleep 0.1"), [0]) for number in range(2))]


def pipeline() -> Graph:
    """Makes, sorts and compresses tables of very unequal sizes, in a shuffled order, then sums them."""
    sizes = [round(2_000_000 / rank ** 1.3) for rank in range(1, 25)]
    random.Random(1).shuffle(sizes)
    graph: Graph = []
    for number, size in enumerate(sizes):
        first = len(graph)
        graph += [Task(shell(f"seq {size} | rev > {number}.raw")),
                  Task(shell(f"sort --parallel=1 {number}.raw > {number}.sorted"), [first]),
                  Task(shell(f"gzip -f {number}.sorted"), [first + 1])]
    return graph + [Task(shell("cksum *.gz > sums"), list(range(2, len(graph), 3)))]
