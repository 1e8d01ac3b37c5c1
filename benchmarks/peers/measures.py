"""Times one tool on one graph, in a fresh folder. Weft keeps its journal, capture, run.h5 and history on."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import workloads
from tools import Tool
from workloads import Graph


@dataclass
class Timing:
    whole: float
    runs: list[float]  # As a tool with a session timed them itself, start-up aside.


@dataclass
class Trial:
    tool: Tool
    command: list[str]
    folder: Path

    def start(self, runs: int = 1) -> "subprocess.Popen[bytes]":
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        # One small environment for all, because each start of a process copies it.
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C",
                     "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        command = self.command + [str(runs)] * self.tool.has_session
        # A session each, because Linux shares out CPU time by session.
        with open(self.folder / "log", "w") as log:
            return subprocess.Popen(command, cwd=self.folder, env=variables, stdin=subprocess.DEVNULL,
                                    stdout=log, stderr=log, start_new_session=True)

    def finish(self, process: "subprocess.Popen[bytes]") -> None:
        if process.wait() != 0:
            raise SystemExit(f"{self.command} failed:\n{(self.folder / 'log').read_text()[-2000:]}")

    def time(self, runs: int = 1) -> Timing:
        began = time.perf_counter()
        self.finish(self.start(runs))
        whole = time.perf_counter() - began
        own_times = self.folder / "times.json"
        return Timing(whole, json.loads(own_times.read_text()) if self.tool.has_session else [])


@contextmanager
def trial(tool: Tool, graph: Graph) -> Iterator[Trial | None]:
    """None if the tool cannot run such a graph."""
    with tempfile.TemporaryDirectory(prefix="weft-peers-") as folder:
        command = tool.prepare(graph, Path(folder))
        yield Trial(tool, command, Path(folder)) if command else None


def time_once(tool: Tool, graph: Graph) -> Timing | None:
    with trial(tool, graph) as one:
        return one.time() if one else None


def first_and_second_run(tool: Tool, graph: Graph) -> tuple[float, float] | None:
    """Only the outputs go in between: ninja keeps its log, Weft its history, and a session lives on."""
    with trial(tool, graph) as one:
        if not one:
            return None
        if not tool.has_session:
            return one.time().whole, one.time().whole
        timing = one.time(runs=2)
        return timing.whole - timing.runs[1], timing.runs[1]


def tree_cpu_seconds(process: int) -> float:
    total = 0.0
    for thread in Path(f"/proc/{process}/task").glob("*"):
        with suppress(OSError):
            total += int((thread / "schedstat").read_text().split()[0]) / 1e9
            total += sum(tree_cpu_seconds(int(child)) for child in (thread / "children").read_text().split())
    return total


def gaps_and_idle_cores(tool: Tool, parent_seconds: list[float]) -> tuple[list[float], float] | None:
    """From each parent's last act to its later child's first; and the CPU used while the last one sleeps."""
    with trial(tool, workloads.hand_overs(parent_seconds)) as one:
        if not one:
            return None
        process = one.start()
        while process.poll() is None and not (one.folder / f"begun{len(parent_seconds) - 1}").exists():
            time.sleep(0.25)
        time.sleep(1)
        window = parent_seconds[-1] - 2
        before = tree_cpu_seconds(process.pid)
        time.sleep(window)
        idle = (tree_cpu_seconds(process.pid) - before) / window
        one.finish(process)
        stamps = [[float((one.folder / f"{name}{turn}").read_text()) for name in ("parent", "left", "right")]
                  for turn in range(len(parent_seconds))]
        return [max(children) - parent for parent, *children in stamps], idle
