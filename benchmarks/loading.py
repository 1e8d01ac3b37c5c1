#!/usr/bin/env python3
"""Times `weft check` beside make and ninja on one large graph."""

import argparse
import shutil
import tempfile
from pathlib import Path

from costs import WEFT, least, measure, write
from shapes import PARENTS, dag, graph


def write_graph(folder: Path, tasks: int, is_layered: bool) -> None:
    write(folder / "graph.dag", dag(tasks, is_layered))
    with (folder / "Makefile").open("w") as make, (folder / "build.ninja").open("w") as ninja:
        make.write("nothing: ;\n")
        ninja.write("rule run\n  command = /bin/true\nbuild nothing: phony\n")
        for task, parents in graph(tasks, is_layered):
            names = " ".join(f"t{parent}" for parent in parents)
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
                cost = least([measure(command, folder) for _ in range(repeat)])
                if cost.status != 0:
                    raise SystemExit(f"{tool} ended with status {cost.status}")
                print(f"| {shape} | {tool} | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.mebibytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=WEFT)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_with_peers(str(options.weft.resolve()), Path(folder), options.tasks, options.repeat)


if __name__ == "__main__":
    main()
