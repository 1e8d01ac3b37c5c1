"""Each policy on real ranks, and the drivers of the experiments."""

import subprocess
import sys

import pytest

import invariants
from conftest import BINARY, ROOT


def experiment(*words):
    command = [sys.executable, "-B", ROOT / "benchmarks" / "experiments", "--weft", BINARY, *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("policy", ["reserve", "meta", "fifo-llf"])
def test_policy_runs_a_graph_on_real_ranks(weft, policy):
    weft.write("job.json", {"deadline": "1h", "tasks": [
        {"name": "split", "command": "echo split >> log"},
        {"name": "map", "command": "echo map >> log", "array": "1-4", "after": ["split"]},
        {"name": "check", "command": "echo check >> log", "array": "1-3", "after": ["map"]},
    ]})
    weft("run", "--policy", policy, "--agents", 3, "--cpus", 1, "--out", "out", "job.json")
    assert weft.lines("log") == ["split"] + 4 * ["map"] + 3 * ["check"]
    invariants.check(weft.folder / "out")


def test_reserve_says_that_it_needs_deadlines(weft):
    assert "needs deadlines" in weft("run", "--policy", "reserve", "--", "true", status=2).stderr


def test_heft_inserts_a_task_into_a_gap(weft):
    """b waits for a's result from 2 to 7 on the second processor, and c, which ranks last, fits there."""
    costs = {"a": [2, 90], "b": [90, 3], "c": [20, 6]}
    edges = [{"src": "a", "dst": "b", "cost": 5}]
    table = weft.write("costs.json", {"computation_cost": costs, "edges": edges})
    assert experiment("heft", table) == "10\n"


def test_adaptive_keeps_more_deadlines_than_the_baseline_under_overload():
    table = experiment("streams", "--agents", 16, "--horizon", 4000, "--seeds", 1, "--case", 4, 1.3,
                       "--policies", "adaptive", "fifo-llf")
    adaptive, baseline = (float(cell.split("/")[0]) for cell in table.splitlines()[-1].split("|")[3:5])
    assert adaptive > baseline + 10
