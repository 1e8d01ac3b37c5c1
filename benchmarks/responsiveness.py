#!/usr/bin/python3
"""Measures how soon Weft starts, hands over and takes a submitted job, and what waiting costs.

Across hosts: python3 tests/e2e/hosts.py benchmarks/responsiveness.py --hosts alpha,beta,gamma
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py

from costs import WEFT

EMPTY_MPI = Path(__file__).resolve().with_name("empty_mpi.cpp")


def median_seconds(words: list[str], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def report_start_up(weft: str, spread: list[str]) -> None:
    subprocess.run(["mpicc", "-xc", "-o", "empty", EMPTY_MPI], check=True)
    hosts = ["-host", spread[-1]] if "--hosts" in spread else []
    empty = median_seconds(["mpirun", "--allow-run-as-root", "--oversubscribe", *hosts, "-n", "3", "./empty"])
    print(f"Start and end, one agent: {median_seconds([weft, 'run', '--', 'true']):.3f} s")
    print(f"Start and end, three agents: {median_seconds([weft, 'run', *spread, '--', 'true']):.3f} s; "
          f"an empty MPI program: {empty:.3f} s")


def report_hand_over(weft: str, spread: list[str], parent_seconds: float, links: int) -> None:
    """Each task of a chain can only run on another agent than its parent."""
    tasks = [{"name": f"t{n}", "type": f"k{n % 3}", "work": parent_seconds, "after": [f"t{n - 1}"] * (n > 0),
              "command": ["sleep", str(parent_seconds * (n < links))]} for n in range(links + 1)]
    Path("chain.json").write_text(json.dumps({"tasks": tasks}))
    Path("cluster.json").write_text(json.dumps({"agents": [{"speed": {f"k{n}": 1}} for n in range(3)]}))
    out = f"chain-{parent_seconds}"
    subprocess.run([weft, "run", "--out", out, "--cluster", "cluster.json", *spread, "chain.json"],
                   check=True, stdout=subprocess.DEVNULL)
    with h5py.File(f"{out}/run.h5") as run:
        starts, ends = sorted(run["attempts/start"][:]), sorted(run["attempts/end"][:])
    gaps = [1000 * (start - end) for start, end in zip(starts[1:], ends)]
    print(f"From a {parent_seconds} s parent to its child on another agent: "
          f"median {statistics.median(gaps):.2f} ms, at most {max(gaps):.2f} ms of {links}")


def cpu_seconds_by_process(folder: str) -> dict[str, float]:
    spent = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if folder.encode() in (process / "cmdline").read_bytes():
                threads = process.glob("task/*/schedstat")
                spent[process.name] = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
        except OSError:
            continue
    return spent


def report_waiting(weft: str, spread: list[str], seconds: float = 4) -> None:
    out = str(Path("stays").resolve())
    with subprocess.Popen([weft, "run", "--out", out, "--stay", *spread], stdout=subprocess.DEVNULL):
        subprocess.run([weft, "submit", out, "--", "true"], check=True, stdout=subprocess.DEVNULL)
        time.sleep(1)
        before = cpu_seconds_by_process(out)
        time.sleep(seconds)
        shares = [(spent - before[pid]) / seconds for pid, spent in cpu_seconds_by_process(out).items()]
        print("The busiest waiting processes:", *(f"{share:.2%}" for share in sorted(shares)[:-5:-1]))
        delays = []
        for n in range(9):
            began = time.time()
            subprocess.run([weft, "submit", out, "--", "bash", "-c", f"echo $EPOCHREALTIME > at{n}"],
                           check=True, stdout=subprocess.DEVNULL)
            time.sleep(0.4)
            delays.append(float(Path(f"at{n}").read_text()) - began)
        subprocess.run([weft, "cancel", out], check=True)
    print(f"From `weft submit` to the task: median {statistics.median(delays):.3f} s, "
          f"at most {max(delays):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weft", type=Path, default=WEFT)
    parser.add_argument("--hosts", help="three hosts that see the current folder")
    parser.add_argument("--long-parent", type=float, default=15, help="seconds")
    options = parser.parse_args()
    weft = str(options.weft.resolve())
    spread = ["--agents", "3", *(["--hosts", options.hosts] if options.hosts else [])]
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        os.chdir(folder)
        os.environ["XDG_STATE_HOME"] = folder
        report_start_up(weft, spread)
        report_hand_over(weft, spread, 0.1, 30)
        report_hand_over(weft, spread, options.long_parent, 3)
        report_waiting(weft, spread)


if __name__ == "__main__":
    main()
