#!/usr/bin/env python3
"""Times `weft check` beside make and ninja on one large graph, and on inputs of many shapes at two sizes."""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PARENTS = 3
LAYER = 1000

Lines = Callable[[int], Iterator[str]]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float


def measure(command: list[str], folder: Path, repeat: int) -> Cost:
    """The least of each figure over several runs."""
    costs = []
    for _ in range(repeat):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise SystemExit(f"{command[0]} ended with status {process.returncode}")
        costs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    wall, cpu, mebibytes = zip(*costs)
    return Cost(min(wall), min(cpu), min(mebibytes))


def write(path: Path, lines: Iterator[str]) -> None:
    with path.open("w") as file:
        file.writelines(lines)


def graph(tasks: int, is_layered: bool) -> Iterator[tuple[int, list[int]]]:
    """Each task's parents are in the layer before it, or anywhere before it."""
    chance = random.Random(1)
    for task in range(tasks):
        start = task // LAYER * LAYER
        earlier = range(start - LAYER, start) if is_layered else range(task)
        yield task, chance.sample(earlier, PARENTS) if task >= LAYER else []


def write_graph(folder: Path, tasks: int, is_layered: bool) -> None:
    with (folder / "graph.dag").open("w") as dag, (folder / "Makefile").open("w") as make, \
            (folder / "build.ninja").open("w") as ninja:
        dag.writelines(f"TASK t{task} /bin/true\n" for task in range(tasks))
        make.write("nothing: ;\n")
        ninja.write("rule run\n  command = /bin/true\nbuild nothing: phony\n")
        for task, parents in graph(tasks, is_layered):
            names = " ".join(f"t{parent}" for parent in parents)
            dag.writelines(f"EDGE t{parent} t{task}\n" for parent in parents)
            make.write(f"t{task}: {names}\n\t/bin/true\n")
            ninja.write(f"build t{task}: run {names}\n")


def compare_with_peers(weft: str, folder: Path, tasks: int, repeat: int) -> None:
    """The peers are asked for an empty target, so they only load the graph and never walk it."""
    commands = {"make": ["make", "-rs", "nothing"], "ninja": ["ninja", "nothing"],
                "weft": [weft, "check", "graph.dag"]}
    print(f"| {tasks:,} tasks, {PARENTS} parents each | Tool | Wall s | CPU s | MiB |\n|---|---|--:|--:|--:|")
    for shape in ("layered", "random"):
        write_graph(folder, tasks, shape == "layered")
        for tool, command in commands.items():
            if shutil.which(command[0]):
                cost = measure(command, folder, repeat)
                print(f"| {shape} | {tool} | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.mebibytes:.0f} |")


def chain(size: int) -> Iterator[str]:
    yield "tasks:\n- {name: t0, command: 'true'}\n"
    yield from (f"- name: t{at}\n  command: gzip part{at}\n  after: [t{at - 1}]\n" for at in range(1, size))


def fan_in(size: int) -> Iterator[str]:
    yield '{"tasks": [\n'
    yield from (f'{{"name": "t{at}", "type": "k{at % 1000}", "work": {at % 97}}},\n' for at in range(size))
    yield '{"name": "last", "after": ["t0"'
    yield from (f', "t{at}"' for at in range(1, size))
    yield "]}]}\n"


def small_jobs(size: int) -> Iterator[str]:
    yield '{"jobs": [\n'
    for at in range(size):
        yield ("," if at else "") + json.dumps({"arrival": at, "tasks": [{"name": "only", "work": 1}]}) + "\n"
    yield "]}\n"


def array(size: int) -> Iterator[str]:
    yield f"tasks:\n- {{name: map, command: 'gzip part{{}}', array: 1-{size}}}\n"


def commands(size: int) -> Iterator[str]:
    yield from (f"gzip -c part{at} > part{at}.gz\n" for at in range(size))


def sheet(size: int) -> Iterator[str]:
    yield "sample,reads,group\n"
    yield from (f"s{at},reads/{at}.fq,g{at % 7}\n" for at in range(size))


SHEET_JOB = """tasks:
- {name: trim, command: 'trim {reads}', stdout: 'trimmed/{}.fq', each: {table: sheet.csv, key: sample}}
- {name: map, command: 'map trimmed/{}.fq', after_each: trim}
- {name: sort, command: 'sort mapped/{}', after_each: map}
- {name: merge, command: merge, after_any: sort}
"""

# Each with its file, its lines, and its size in tenths of --tasks.
SHAPES: dict[str, tuple[str, Lines, int]] = {
    "A chain, in YAML": ("chain.yaml", chain, 10),
    "Parents of one task, in JSON": ("fan.json", fan_in, 10),
    "One-task jobs, in JSON": ("jobs.json", small_jobs, 1),
    "An array": ("array.yaml", array, 100),
    "A command list": ("commands.txt", commands, 10),
    "Rows of a sheet, through three steps": ("sheet.csv", sheet, 1),
}


def measure_growth(weft: str, folder: Path, tasks: int, repeat: int) -> None:
    (folder / "sheet.yaml").write_text(SHEET_JOB)
    print("\n| Shape | Size | Wall s | MiB | Time, against a tenth | Memory, against a tenth |")
    print("|---|--:|--:|--:|--:|--:|")
    for title, (name, lines, tenths) in SHAPES.items():
        costs = []
        for size in (tasks * tenths // 100, tasks * tenths // 10):
            write(folder / name, lines(size))
            costs.append(measure([weft, "check", name.replace(".csv", ".yaml")], folder, repeat))
        small, large = costs
        print(f"| {title} | {size:,} | {large.wall:.2f} | {large.mebibytes:.0f} "
              f"| {large.cpu / small.cpu:.1f} | {large.mebibytes / small.mebibytes:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "weft")
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", choices=("peers", "growth"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part, run in (("peers", compare_with_peers), ("growth", measure_growth)):
            if options.only in (None, part):
                run(str(options.weft.resolve()), Path(folder), options.tasks, options.repeat)


if __name__ == "__main__":
    main()
