"""Times one tool on one graph, in a fresh folder. Weft keeps its journal, capture, run.h5 and history on."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import workloads
from tools import Tool
from workloads import Graph, Task


@dataclass
class Trial:
    command: list[str] | None
    folder: Path

    def start(self) -> "subprocess.Popen[bytes]":
        assert self.command
        # One small environment for all, because each start of a process copies it.
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C",
                     "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        # A session each, because Linux shares out CPU time by session.
        with open(self.folder / "log", "w") as log:
            return subprocess.Popen(self.command, cwd=self.folder, env=variables, stdin=subprocess.DEVNULL,
                                    stdout=log, stderr=log, start_new_session=True)

    def finish(self, process: "subprocess.Popen[bytes]") -> None:
        if process.wait() != 0:
            raise SystemExit(f"{self.command} failed:\n{(self.folder / 'log').read_text()[-2000:]}")

    def seconds(self) -> float | None:
        if not self.command:
            return None
        began = time.perf_counter()
        self.finish(self.start())
        return time.perf_counter() - began


@contextmanager
def trial(tool: Tool, graph: Graph) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="weft-peers-") as folder:
        yield Trial(tool.prepare(graph, Path(folder)), Path(folder))


def seconds(tool: Tool, graph: Graph) -> float | None:
    with trial(tool, graph) as one:
        return one.seconds()


def first_and_second_run(tool: Tool, graph: Graph) -> tuple[float | None, float | None]:
    with trial(tool, graph) as one:
        return one.seconds(), one.seconds()


def hand_over_seconds(tool: Tool, parent_seconds: float) -> float | None:
    """From the parent's last act to the later child's first. Starting a shell and `date` is part of it."""
    with trial(tool, workloads.hand_over(parent_seconds)) as one:
        if one.seconds() is None:
            return None
        stamps = ("parent", "child0", "child1")
        parent, *children = (float((one.folder / name).read_text()) for name in stamps)
        return max(children) - parent


def tree_cpu_seconds(process: int) -> float:
    total = 0.0
    for thread in Path(f"/proc/{process}/task").glob("*"):
        with suppress(OSError):
            total += int((thread / "schedstat").read_text().split()[0]) / 1e9
            total += sum(tree_cpu_seconds(int(child)) for child in (thread / "children").read_text().split())
    return total


def idle_cores(tool: Tool, window: float = 4) -> float | None:
    """What all of the tool's processes use while its only task sleeps."""
    with trial(tool, [Task(workloads.shell(f"touch begun; exec sleep {window + 2}"))]) as one:
        if not one.command:
            return None
        process = one.start()
        while process.poll() is None and not (one.folder / "begun").exists():
            time.sleep(0.05)
        time.sleep(1)
        before = tree_cpu_seconds(process.pid)
        time.sleep(window)
        used = tree_cpu_seconds(process.pid) - before
        one.finish(process)
        return used / window
