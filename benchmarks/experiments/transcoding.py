"""The 33-node experiment: ten minutes of transcoding requests whose true run times are hidden."""

import csv
import random
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from runs import Run, Weft, print_table

# How many nodes, cores a socket, sockets.
NODES = [(7, 1, 1), (8, 2, 1), (8, 2, 2), (5, 3, 2), (5, 4, 2)]
CPUS = sum(count * cores * sockets for count, cores, sockets in NODES)
HORIZON_S = 600
POLICIES = ["fifo-llf", "meta", "adaptive"]
TARGET = "utime"
HIDDEN = {"id", "umem", TARGET}
MEASURES = ["CPU use", "Its spread", "Nodes at 0.8 to 1", "Wait, s", "Its spread", "In system, s",
            "Its spread", "Wait over run time", "Its spread"]

Request = tuple[dict[str, str], float]  # Metadata and true run time.


def read_requests(path: Path) -> list[Request]:
    with open(path, newline="") as table:
        return [({key: value for key, value in row.items() if key not in HIDDEN}, float(row[TARGET]))
                for row in csv.DictReader(table, delimiter="\t")]


def write_history(weft: Weft, requests: list[Request]) -> Path:
    path = weft.scratch / "history.csv"
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["type", "work", *requests[0][0]])
        writer.writerows(["transcode", work, *meta.values()] for meta, work in requests)
    return path


def draw_jobs(requests: list[Request], load: float, seed: int) -> Iterator[dict[str, object]]:
    draw = random.Random(seed)
    count = round(load * CPUS * HORIZON_S / fmean(work for _, work in requests))
    for number, arrival in enumerate(sorted(draw.uniform(0, HORIZON_S) for _ in range(count))):
        meta, work = draw.choice(requests)
        yield {"name": f"request{number}", "arrival": arrival,
               "tasks": [{"name": "task", "type": "transcode", "meta": meta, "actual": work}]}


def measure(run: Run) -> list[float]:
    """As MEASURES; a spread is a standard deviation."""
    attempts = run.attempts
    busy = np.bincount(attempts["agent"], run.cpu_seconds_between(0, HORIZON_S), len(run.agents["cpus"]))
    use = busy / run.agents["cpus"] / HORIZON_S
    wait = attempts["start"] - run.jobs["arrival"][run.job_of_attempts()]
    running = attempts["end"] - attempts["start"]
    figures = [use.mean(), use.std(), (use >= 0.8).sum()]
    for each in (wait, wait + running, wait / running):
        figures += [each.mean(), each.std()]
    return [float(figure) for figure in figures]


def compare(weft: Weft, options: Namespace) -> None:
    """The published measures of the 33-node transcoding experiment, for each policy and load."""
    history = write_history(weft, read_requests(options.history))
    requests = read_requests(options.requests)
    nodes = [{"count": count, "cpus": cores * sockets, "memory": "1G"} for count, cores, sockets in NODES]
    cluster = weft.write("cluster.json", {"agents": nodes})

    def rows() -> Iterator[list[object]]:
        for load in options.loads:
            files = [weft.write(f"requests{seed}.json", {"jobs": list(draw_jobs(requests, load, seed))})
                     for seed in options.seeds]
            for policy in POLICIES:
                runs = (weft.simulate("--cluster", cluster, "--policy", policy, file, history=history)
                        for file in files)
                means = np.mean([measure(run) for run in runs], axis=0)
                yield [load, f"`{policy}`", *(f"{mean:.2f}" for mean in means)]

    print_table(["Load", "Policy", *MEASURES], rows())
