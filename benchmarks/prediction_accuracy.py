#!/usr/bin/python3
"""Measures `weft predict` on the transcoding tables and the batch logs in a data folder."""

import argparse
import csv
import heapq
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from costs import WEFT


class Logged(NamedTuple):
    number: int
    submit: float
    end: float
    seconds: float
    request: float
    user: int


def predict(weft: Path, *words: object) -> list[str]:
    return subprocess.check_output([str(weft), "predict", *map(str, words)], text=True).splitlines()


def report_tables(weft: Path, folder: Path) -> None:
    with open(folder / "test.tsv", newline="") as table:
        true = [float(row["utime"]) for row in csv.DictReader(table, delimiter="\t")]
    print("| Search | Median error | Mean error |\n|---|--:|--:|")
    for name in ("hashed", "exact"):
        flags = ["--exact"] if name == "exact" else []
        lines = predict(weft, "--history", folder / "train.tsv", "--target", "utime", "--ignore", "id,umem",
                        *flags, folder / "test.tsv")
        errors = [abs(float(line) / seconds - 1) for line, seconds in zip(lines, true, strict=True)]
        print(f"| {name} | {statistics.median(errors):.1%} | {statistics.mean(errors):.1%} |")


def read_log(path: Path) -> list[Logged]:
    rows = ([float(field) for field in line.split()] for line in path.read_text(errors="replace").splitlines()
            if line.strip() and not line.lstrip().startswith(";"))
    return [Logged(int(row[0]), row[1], row[1] + max(row[2], 0) + row[3], row[3], row[8], int(row[11]))
            for row in rows]


def last_two_jobs(log: list[Logged]) -> list[float]:
    running: list[tuple[float, Logged]] = []
    ended: dict[int, list[float]] = {}
    predictions = []
    for job in log:
        while running and running[0][0] <= job.submit:
            done = heapq.heappop(running)[1]
            ended.setdefault(done.user, []).append(done.seconds)
        mean = statistics.fmean(ended.get(job.user, [max(job.request, 1)])[-2:])
        predictions.append(min(mean, job.request) if job.request > 0 else mean)
        heapq.heappush(running, (job.end, job))
    return predictions


def agreement(log: list[Logged], predictions: list[float]) -> float:
    return statistics.fmean(min(guess, job.seconds) / max(guess, job.seconds)
                            for job, guess in zip(log, predictions, strict=True) if job.seconds > 0)


def report_logs(weft: Path, folder: Path) -> None:
    print("| Log | Last two jobs | Weft | Gain |\n|---|--:|--:|--:|")
    for path in sorted(folder.glob("*.swf")):
        log = read_log(path)
        baseline = agreement(log, last_two_jobs(log))
        own = agreement(log, [float(line.split("\t")[1]) for line in predict(weft, "--replay", path)])
        print(f"| {path.name.split('-')[0]} | {baseline:.3f} | {own:.3f} | {own - baseline:+.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds transcoding/{train,test}.tsv and swf/*.swf")
    parser.add_argument("--weft", type=Path, default=WEFT)
    options = parser.parse_args()
    report_tables(options.weft, options.data / "transcoding")
    print()
    report_logs(options.weft, options.data / "swf")


if __name__ == "__main__":
    main()
