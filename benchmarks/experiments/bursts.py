"""Deadline misses under `edf` and `mpc`, when bursts of mixed tasks overload one node."""

import random
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from runs import Weft, print_table

NODE = {"cpus": 32, "memory": "64G", "io": 8}
SHAPES = 6 * [{"cpus": 1, "memory": "1G"}] + [
    {"cpus": 2, "memory": "10G"}, {"cpus": 4, "memory": "2G"}, {"cpus": 1, "memory": "4G", "io": 3},
    {"cpus": 12, "memory": "12G"},
]
HORIZON_S = 1800


def draw_jobs(seed: int) -> list[dict[str, object]]:
    """A steady trickle, and now and then 50 jobs within 15 s."""
    draw = random.Random(seed)
    arrivals = [draw.uniform(0, HORIZON_S) for _ in range(HORIZON_S * 2 // 3)]
    for burst in range(0, HORIZON_S, 100):
        begin = burst + draw.uniform(0, 50)
        arrivals += [begin + draw.uniform(0, 15) for _ in range(50)]
    works = [draw.triangular(1, 15, 5) for _ in arrivals]
    return [{"name": f"job{number}", "arrival": arrival, "deadline": work * draw.uniform(1.5, 4),
             "tasks": [{"name": "task", "work": work, **draw.choice(SHAPES)}]}
            for number, (arrival, work) in enumerate(zip(sorted(arrivals), works))]


def workload(weft: Weft, generator: Path | None, seed: int) -> Path:
    if generator is None:
        return weft.write("bursts.json", {"jobs": draw_jobs(seed)})
    path = weft.scratch / "bursts.json"
    subprocess.run([sys.executable, generator, "--seed", str(seed), path], check=True)
    return path


def compare(weft: Weft, options: Namespace) -> None:
    """Deadlines missed by each kind of admission, in bursts on one node."""
    cluster = weft.write("cluster.json", {"agents": [NODE]})
    rows: list[tuple[object, int, int, int]] = []
    for seed in options.seeds:
        jobs = workload(weft, options.generator, seed)
        runs = [weft.simulate("--cluster", cluster, "--admission", kind, jobs) for kind in ("edf", "mpc")]
        if any(run.summary["tasks"]["done"] != run.summary["tasks"]["total"] for run in runs):
            sys.exit(f"seed {seed}: not every task ran")
        edf, mpc = (run.summary["jobs"] for run in runs)
        rows.append((seed, edf["total"], edf["late"], mpc["late"]))
    _, totals, by_edf, by_mpc = zip(*rows)
    rows.append(("All", sum(totals), sum(by_edf), sum(by_mpc)))
    print_table(["Seed", "Jobs", "Missed by `edf`", "Missed by `mpc`", "Ratio"],
                ([*row, f"{row[3] / max(row[2], 1):.2f}"] for row in rows))
