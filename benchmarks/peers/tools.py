"""How each tool is told to run a graph on two slots."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from workloads import NOTHING, Graph

# Writes the tool's input into the folder, and gives the command; or None if it cannot run such a graph.
Prepare = Callable[[Graph, Path], list[str] | None]


@dataclass
class Tool:
    name: str
    prepare: Prepare
    installed: bool


def weft(binary: Path, *options: str) -> Prepare:
    def prepare(graph: Graph, folder: Path) -> list[str]:
        tasks = [{"name": f"t{number}", "command": task.argv,
                  "after": [f"t{parent}" for parent in task.parents]}
                 for number, task in enumerate(graph)]
        (folder / "job.json").write_text(json.dumps({"tasks": tasks}))
        return [str(binary), "run", *options, "job.json"]
    return prepare


def make(graph: Graph, folder: Path) -> list[str]:
    names = " ".join(f"t{number}" for number in range(len(graph)))
    rules = [f"t{number}:{''.join(f' t{parent}' for parent in task.parents)}\n\t{shlex.join(task.argv)}\n"
             for number, task in enumerate(graph)]
    (folder / "Makefile").write_text(f".PHONY: all {names}\nall: {names}\n" + "".join(rules))
    return ["make", "-r", "-s", "-j2"]


def ninja(graph: Graph, folder: Path) -> list[str]:
    rules = [f"build t{number}: run{''.join(f' t{parent}' for parent in task.parents)}\n"
             f"  line = {shlex.join(task.argv)}\n" for number, task in enumerate(graph)]
    (folder / "build.ninja").write_text("rule run\n  command = $line\n" + "".join(rules))
    return ["ninja", "-j2"]


def is_bag_of_one_command(graph: Graph) -> bool:
    return all(not task.parents and task.argv == graph[0].argv for task in graph)


def line_by_line(*command: str) -> Prepare:
    """For tools that know no dependencies. A line holds the program's last argument."""
    def prepare(graph: Graph, folder: Path) -> list[str] | None:
        if not is_bag_of_one_command(graph):
            return None
        *program, last = graph[0].argv + (["x"] if graph[0].argv == NOTHING else [])
        (folder / "lines").write_text(f"{last}\n" * len(graph))
        return [*command, "-a", "lines", *program]
    return prepare


def floor(program: Path) -> Prepare:
    def prepare(graph: Graph, _: Path) -> list[str] | None:
        if any(task.argv != NOTHING for task in graph):
            return None
        is_chain = all(task.parents == [number] for number, task in enumerate(graph[1:]))
        return [str(program), str(len(graph)), "1" if is_chain else "2"]
    return prepare


def empty_mpi(program: Path) -> Prepare:
    def prepare(graph: Graph, _: Path) -> list[str] | None:
        is_start_up = [task.argv for task in graph] == [NOTHING]
        return ["mpirun", "--oversubscribe", "-n", "2", str(program)] if is_start_up else None
    return prepare


# These open ports and look for catalogues, so they get a network with nothing but loopback.
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def python_peer(name: str, module: str, python: str) -> Tool:
    def prepare(graph: Graph, folder: Path) -> list[str]:
        (folder / "graph.json").write_text(json.dumps([[task.argv, task.parents] for task in graph]))
        return [*LOOPBACK_ONLY, python, str(Path(__file__).with_name("python_peers.py")), name, "graph.json"]

    probe = f"import importlib.util as u; assert u.find_spec({module!r})"
    found = bool(shutil.which("unshare")) and subprocess.run(
        [*LOOPBACK_ONLY, python, "-c", probe], capture_output=True).returncode == 0
    return Tool(name, prepare, found)


def all_tools(build: Path, python: str) -> list[Tool]:
    def on_path(name: str, prepare: Prepare) -> Tool:
        return Tool(name, prepare, bool(shutil.which(name)))

    binary, spawn_floor = build / "weft", build / "benchmarks" / "spawn_floor"
    empty = build / "benchmarks" / "empty_mpi"
    return [on_path("make", make),
            Tool("weft", weft(binary, "--agents", "1", "--cpus", "2"), binary.exists()),
            Tool("weft-2-agents", weft(binary, "--agents", "2", "--cpus", "1"), binary.exists()),
            Tool("floor", floor(spawn_floor), spawn_floor.exists()),
            Tool("empty-mpi", empty_mpi(empty), empty.exists()),
            on_path("xargs", line_by_line("xargs", "-P2", "-n1", "-d", "\n")),
            on_path("ninja", ninja),
            on_path("parallel", line_by_line("parallel", "-j2", "--quote")),
            python_peer("parsl", "parsl", python),
            python_peer("dask", "distributed", python),
            python_peer("taskvine", "ndcctools", python)]
