#!/usr/bin/python3
"""Kills a random agent of a busy run at a random moment, again and again, on each window."""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests" / "e2e"))
import invariants  # noqa: E402
import workloads  # noqa: E402


class Trial(NamedTuple):
    pause: float  # From the kill until the board was in use again.
    deaths: int
    relaunched: bool
    restarted: int  # Attempts lost on agents that lived on.


def kill_once(weft: Path, window: str, agents: int, chance: random.Random, folder: Path) -> Trial:
    job = workloads.checked_graph(layers=60, width=2 * agents, seed=chance.randrange(1 << 30))
    for task in job["tasks"]:
        task["command"] = ["sleep", f"{chance.uniform(0, 0.02):.3f}"]
    (folder / "job.json").write_text(json.dumps(job))
    words = f"run --out out --no-history --cpus 1 --agents {agents} --window {window} job.json".split()
    with subprocess.Popen([weft, *words], cwd=folder, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as running:
        listed: list[dict[str, int]] = []
        while len(listed) < agents or not all(agent["pid"] for agent in listed):
            time.sleep(0.05)
            status = subprocess.check_output([weft, "status", "--json", "out"], cwd=folder)
            listed = json.loads(status)["agents"]
        time.sleep(chance.uniform(0, 0.5))
        os.kill(chance.choice(listed)["pid"], signal.SIGKILL)
        killed = time.time()
        output = running.communicate()[0]
    assert running.returncode == 0, output.decode()
    run = invariants.check(folder / "out")
    killed -= run.attrs["started_at"]
    recovered = run.events.time[run.events.kind.isin(["death", "resume"])].min()
    dead = run.events.detail[run.events.kind == "death"].str.split().str[1].astype(int)
    lost = run.attempts[run.attempts.outcome == "lost"]
    return Trial(pause=run.attempts.start[run.attempts.start > recovered].min() - killed, deaths=len(dead),
                 relaunched=len(run.agents) > agents, restarted=(~lost.agent.isin(dead)).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=ROOT / "build" / "weft")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--agents", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("windows", nargs="*", default=["shared", "rma", "message"])
    options = parser.parse_args()
    print("| Window | Runs completed | Median pause | Longest pause | Second deaths | Relaunches "
          "| Others' tasks lost |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for window in options.windows:
        chance, trials = random.Random(options.seed), []
        for _ in range(options.kills):
            with tempfile.TemporaryDirectory() as folder:
                trials.append(kill_once(options.weft.resolve(), window, options.agents, chance, Path(folder)))
        pauses = [trial.pause for trial in trials]
        print(f"| {window} | {len(trials)} | {statistics.median(pauses):.2f} s | {max(pauses):.2f} s "
              f"| {sum(trial.deaths > 1 for trial in trials)} | {sum(trial.relaunched for trial in trials)} "
              f"| {sum(trial.restarted for trial in trials)} |", flush=True)


if __name__ == "__main__":
    main()
