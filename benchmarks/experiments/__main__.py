"""Scheduling experiments, each of which runs the real program and prints a table."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bursts
import fidelity
import scaling
import streams
import transcoding
import workflows
from runs import Weft


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/experiments", description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "weft")
    experiments = parser.add_subparsers(required=True, metavar="EXPERIMENT")

    def add(name: str, run: Callable[[Weft, argparse.Namespace], None],
            seeds: int = 0) -> argparse.ArgumentParser:
        experiment = experiments.add_parser(name, help=run.__doc__, description=run.__doc__)
        experiment.set_defaults(run=run)
        if seeds:
            experiment.add_argument("--seeds", type=int, nargs="+", default=range(101, 101 + seeds))
        return experiment

    one = add("streams", streams.compare, seeds=3)
    one.add_argument("--agents", type=int, default=64)
    one.add_argument("--horizon", type=float, default=8000, help="seconds of arrivals")
    one.add_argument("--case", type=float, nargs=2, action="append", metavar=("VARIANT", "LOAD"))
    one.add_argument("--policies", nargs="+", default=streams.POLICIES)
    one.add_argument("--generator", type=Path,
                     help="a script to use instead of weft generate: given --variant, --agents, --load, "
                          "--horizon, --seed and a folder, it writes cluster.json and jobs.json there")

    one = add("workflows", workflows.against_heft)
    one.add_argument("files", type=Path, nargs="+", help="job files of one graph each")
    one.add_argument("--agents", type=int, nargs="+", default=[8, 32])
    add("heft", workflows.heft_example).add_argument("file", type=Path)
    add("stg", workflows.against_optima).add_argument(
        "optima", type=Path, help="a TSV table of file, processors and optimal")

    add("bursts", bursts.compare, seeds=10).add_argument(
        "--generator", type=Path, help="a script that, given --seed and a path, writes a job file there")

    one = add("transcoding", transcoding.compare, seeds=3)
    one.add_argument("history", type=Path, help="a TSV table of transcodings to learn from")
    one.add_argument("requests", type=Path, help="another, to draw the requests from")
    one.add_argument("--loads", type=float, nargs="+", default=[0.5, 0.85, 1.3])

    one = add("scaling", scaling.grow)
    one.add_argument("--agents", type=int, nargs="+", default=[256, 1024, 8192])
    one.add_argument("--seed", type=int, default=1)

    one = add("fidelity", fidelity.compare)
    one.add_argument("--agents", type=int, nargs="+", default=[2, 4, 8, 16, 32])
    one.add_argument("--region-size", type=int, default=64)
    one.add_argument("--emulate", action="store_true", help="timers in place of the `sleep` processes")
    return parser


def main() -> None:
    options = make_parser().parse_args()
    with tempfile.TemporaryDirectory(prefix="weft-experiment-") as scratch:
        try:
            options.run(Weft(options.weft, Path(scratch)), options)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(str(error))


main()
