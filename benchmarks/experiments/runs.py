"""Runs the real program, and reads the run.h5 that it leaves."""

import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore
import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]
    jobs: Table
    tasks: Table
    edges: Table
    attempts: Table
    agents: Table

    @property
    def makespan(self) -> float:
        return float(self.summary["makespan"])

    def job_of_attempts(self) -> NDArray[Any]:
        return self.tasks["job"][self.attempts["task"]]

    def on_time(self) -> NDArray[np.bool_]:
        return np.equal(self.jobs["state"], "on_time", dtype=object).astype(bool)

    def cpu_seconds_between(self, first: float, last: float) -> NDArray[Any]:
        """For each attempt."""
        inside = np.clip(self.attempts["end"], first, last) - np.clip(self.attempts["start"], first, last)
        return np.asarray(inside * self.attempts["cpus"])


def read_table(group: Any) -> Table:
    table: Table = {name: dataset[:] for name, dataset in group.items()}
    for name, dataset in group.items():
        if members := h5py.check_enum_dtype(dataset.dtype):
            labels = {value: label for label, value in members.items()}
            table[name] = np.array([labels[value] for value in table[name]], dtype=object)
    return table


class Weft:
    """The program, and a scratch folder for its inputs."""

    def __init__(self, program: Path, scratch: Path) -> None:
        self.program = program
        self.scratch = scratch

    def call(self, *arguments: object) -> str:
        command = [str(self.program), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(f"{shlex.join(command)}: status {result.returncode}\n{result.stderr}")
        return result.stdout

    def write(self, name: str, content: object) -> Path:
        path = self.scratch / name
        path.write_text(json.dumps(content))
        return path

    def simulate(self, *arguments: object, history: Path | None = None) -> Run:
        return self.record("simulate", *(["--history", history] if history else ["--no-history"]), *arguments)

    def record(self, command: str, *arguments: object) -> Run:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            out = Path(folder) / "run"
            summary = json.loads(self.call(command, "--json", "--out", out, *arguments))
            with h5py.File(out / "run.h5") as file:
                names = ("jobs", "tasks", "edges", "attempts", "agents")
                return Run(summary, *(read_table(file[name]) for name in names))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
