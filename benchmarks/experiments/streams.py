"""The bulletin-board experiment: streams of graphs with deadlines, on the four variants of cluster."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from runs import Run, Weft, print_table

CASES = [(1, 1.0), (2, 1.25), (3, 1.0), (4, 1.25), (1, 1.2)]  # Variant and load.
POLICIES = ["adaptive", "reserve", "meta", "fifo-llf"]


def workload(weft: Weft, options: Namespace, variant: int, load: float, seed: int) -> tuple[Path, Path]:
    cluster, jobs = weft.scratch / "cluster.json", weft.scratch / "jobs.json"
    machine = ["--variant", variant, "--agents", options.agents, "--seed", seed]
    if options.generator:
        arguments = [options.generator, *machine, "--load", load, "--horizon", options.horizon, weft.scratch]
        subprocess.run([sys.executable, *map(str, arguments)], check=True)
    else:
        cluster.write_text(weft.call("generate", "cluster", *machine))
        jobs.write_text(weft.call("generate", "stream", "--cluster", cluster, "--load", load, "--seed", seed,
                                  "--work", "random", "--duration", f"{options.horizon}s"))
    return cluster, jobs


def measure(run: Run, horizon: float) -> tuple[float, float]:
    """Guarantee, and utilisation by jobs that were in time over the last three quarters of the arrivals."""
    in_time = run.on_time()
    useful = run.cpu_seconds_between(horizon / 4, horizon)[in_time[run.job_of_attempts()]].sum()
    return float(in_time.mean()), float(useful / (0.75 * horizon * run.agents["cpus"].sum()))


def compare(weft: Weft, options: Namespace) -> None:
    """Guarantee / utilisation of each policy and variant, in per cent, beside the published means."""
    def rows() -> Iterator[list[object]]:
        for variant, load in [(int(variant), load) for variant, load in options.case or CASES]:
            figures = []
            for seed in options.seeds:
                cluster, jobs = workload(weft, options, variant, load, seed)
                runs = (weft.simulate("--cluster", cluster, "--policy", name, jobs)
                        for name in options.policies)
                figures.append([measure(run, options.horizon) for run in runs])
            means = 100 * np.mean(figures, axis=0)
            yield [variant, load, *(f"{guarantee:.1f} / {use:.1f}" for guarantee, use in means), "97 / 84"]

    print_table(["Variant", "Load", *(f"`{name}`" for name in options.policies), "Published"], rows())
