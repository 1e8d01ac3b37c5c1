"""How each tool is told to run a graph on two slots."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from workloads import NOTHING, Graph, Task, shell

# Writes the tool's input into the folder, and gives the command; or None if it cannot run such a graph.
Prepare = Callable[[Graph, Path], list[str] | None]


@dataclass
class Tool:
    name: str
    prepare: Prepare
    installed: bool
    is_slow: bool = False  # It is timed once, on a fifth of the tasks.
    has_session: bool = False  # Its command takes a number of runs, and times them.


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


def chains_of(graph: Graph) -> list[str] | None:
    """A line of shell for each chain, if the graph is nothing but several chains of shell commands."""
    lines: list[str] = []
    for number, task in enumerate(graph):
        if task.argv != shell(task.argv[-1]) or task.parents not in ([], [number - 1]):
            return None
        lines.append(f"{lines.pop()} && {task.argv[-1]}" if task.parents else task.argv[-1])
    return lines


def line_by_line(*command: str) -> Prepare:
    """For tools that know no dependencies. They can run a bag, or chains and then one last task."""
    def prepare(graph: Graph, folder: Path) -> list[str] | None:
        each_line = [*command, "-a", "lines"]
        if all(task == Task(NOTHING) for task in graph):
            (folder / "lines").write_text("x\n" * len(graph))
            return each_line + NOTHING
        if not (lines := chains_of(graph[:-1])):
            return None
        (folder / "lines").write_text("\n".join(lines))
        return shell(f"{shlex.join([*each_line, '/bin/sh', '-c'])} && {shlex.join(graph[-1].argv)}")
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
        (folder / "graph.json").write_text(json.dumps([asdict(task) for task in graph]))
        return [*LOOPBACK_ONLY, python, str(Path(__file__).with_name("python_peers.py")), name, "graph.json"]

    probe = f"import importlib.util as u; assert u.find_spec({module!r})"
    found = bool(shutil.which("unshare")) and subprocess.run(
        [*LOOPBACK_ONLY, python, "-c", probe], capture_output=True).returncode == 0
    return Tool(name, prepare, found, is_slow=True, has_session=True)


def all_tools(build: Path, python: str) -> list[Tool]:
    def on_path(name: str, prepare: Prepare, is_slow: bool = False) -> Tool:
        return Tool(name, prepare, bool(shutil.which(name)), is_slow)

    binary, spawn_floor = build / "weft", build / "benchmarks" / "spawn_floor"
    empty = build / "benchmarks" / "empty_mpi"
    return [on_path("make", make),
            Tool("weft", weft(binary, "--agents", "1", "--cpus", "2"), binary.exists()),
            Tool("weft-2-agents", weft(binary, "--agents", "2", "--cpus", "1"), binary.exists()),
            Tool("floor", floor(spawn_floor), spawn_floor.exists()),
            Tool("empty-mpi", empty_mpi(empty), empty.exists()),
            on_path("xargs", line_by_line("xargs", "-P2", "-n1", "-d", "\n")),
            on_path("ninja", ninja),
            on_path("parallel", line_by_line("parallel", "-j2", "--quote"), is_slow=True),
            python_peer("parsl", "parsl", python),
            python_peer("dask", "distributed", python),
            python_peer("taskvine", "ndcctools", python)]
