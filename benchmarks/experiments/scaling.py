"""Simulated efficiency and window load as a layered graph and its agents grow together."""

import argparse
import random
import resource
import time

from runs import Weft, print_table

LAYERS, TASKS_PER_AGENT, PARENTS = 10, 4, 3


def layered_job(agents: int, rng: random.Random) -> dict[str, object]:
    width = TASKS_PER_AGENT * agents
    return {"tasks": [
        {"name": str(task), "work": round(rng.uniform(0.05, 0.15), 4),
         "after": [str((task // width - 1) * width + rng.randrange(width))
                   for _ in range(PARENTS if task >= width else 0)]}
        for task in range(LAYERS * width)
    ]}


def measure(weft: Weft, agents: int, seed: int) -> list[object]:
    job = weft.write("layers.json", layered_job(agents, random.Random(seed)))
    began = time.monotonic()
    run = weft.simulate(job, "--agents", agents, "--seed", seed)
    took = time.monotonic() - began
    # The peak of all children so far, which is this one's while sizes rise.
    peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return [agents, f"{run.tasks['work'].sum() / agents / run.makespan:.1%}",
            run.agents["board_ops_served"].max(), f"{len(run.tasks['job']) / took:,.0f}",
            f"{peak_kib / agents:.0f}"]


def grow(weft: Weft, options: argparse.Namespace) -> None:
    """Simulated efficiency and window load of a layered graph that grows with its agents."""
    print_table(["Agents", "Simulated efficiency", "Operations at the busiest window",
                 "Tasks simulated a second", "KiB per agent"],
                (measure(weft, agents, options.seed) for agents in sorted(options.agents)))
