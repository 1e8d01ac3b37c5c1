"""What a command costs: its time, and the memory of its largest process."""

import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WEFT = Path(__file__).resolve().parents[1] / "build" / "weft"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float
    status: int


def measure(command: list[str], folder: Path, quiet: bool = False) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL if quiet else None)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
                process.returncode)


def least(costs: list[Cost]) -> Cost:
    """The least of each figure over several runs, and a status of failure if any has one."""
    return Cost(min(cost.wall for cost in costs), min(cost.cpu for cost in costs),
                min(cost.mebibytes for cost in costs), max((cost.status for cost in costs), key=abs))


def write(path: Path, lines: Iterator[str]) -> None:
    """Line by line, since a child's peak memory starts at that of this process."""
    with path.open("w") as file:
        file.writelines(lines)
