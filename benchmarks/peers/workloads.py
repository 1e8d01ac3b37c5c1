"""The graphs that every tool is given."""

import random
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Task:
    argv: list[str]
    parents: list[int] = field(default_factory=list)  # Earlier positions in the graph.
    stage: str = "task"  # For the tools that learn by kind.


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


def hand_overs(parent_seconds: list[float]) -> Graph:
    """All stamp the time. Each parent in turn has two children, so that one needs the slot that was idle."""
    graph: Graph = []
    for turn, seconds in enumerate(parent_seconds):
        parent = len(graph)
        graph.append(Task(shell(f"touch begun{turn}; sleep {seconds}; exec date +%s.%N > parent{turn}"),
                          [parent - 2, parent - 1] if turn else []))
        graph += [Task(shell(f"date +%s.%N > {child}{turn}; exec sleep 0.1"), [parent])
                  for child in ("left", "right")]
    return graph


def write_samples(folder: Path, count: int = 16, most_reads: int = 60_000) -> list[Path]:
    """Reads of a made-up genome. The sizes follow a power law, and the largest holds two fifths of all."""
    choose = random.Random(1)
    genome = "".join(choose.choices("ACGT", k=1_000_000))
    samples = []
    for rank in range(1, count + 1):
        starts = choose.choices(range(len(genome) - 100), k=round(most_reads / rank ** 1.3))
        samples.append(folder / f"{choose.getrandbits(32):08x}.reads")
        samples[-1].write_text("".join(genome[start:start + 100] + "\n" for start in starts))
    return samples


def orders(samples: list[Path], shuffles: int) -> list[list[Path]]:
    """Each shuffle is also reversed, so that every sample's mean place is the middle, whatever the seeds."""
    shuffled = [random.Random(seed).sample(samples, len(samples)) for seed in range(1, shuffles + 1)]
    return shuffled + [order[::-1] for order in shuffled]


def pipeline(samples: list[Path]) -> Graph:
    """Trims, counts and compresses the reads of each sample, and then sums them."""
    graph: Graph = []
    for sample in samples:
        first, name = len(graph), f"out/{sample.stem}"
        graph += [Task(shell(f"cut -c 6-95 {sample} > {name}.trimmed"), [], "trim"),
                  Task(shell(f"sort --parallel=1 {name}.trimmed | uniq -c > {name}.counts"), [first],
                       "count"),
                  Task(shell(f"gzip {name}.counts"), [first + 1], "compress")]
    return graph + [Task(shell("cksum out/*.gz > out/sums"), list(range(2, len(graph), 3)), "sum")]
