"""Tasks of unequal needs on one real agent. Each waits for another, so a wrong order ends at a time limit."""

import h5py
import invariants
import pytest


def wait_for(name):
    return f"until [ -e {name} ]; do sleep 0.02; done"


@pytest.mark.parametrize("admission", ["mpc", "edf"])
def test_cpu_tasks_pass_urgent_gpu_tasks_that_must_wait(weft, admission):
    weft.write("cluster.yaml", "agents:\n- {cpus: 3, gpus: 1}")
    weft.write("jobs.json", {"defaults": {"time_limit": "60s"}, "jobs": [
        {"name": "urgent", "deadline": "10m",
         "tasks": [{"name": "gpu", "array": "1-8", "gpus": 1, "command": wait_for("cpus-done")}]},
        {"name": "behind", "tasks": [{"name": "cpu", "array": "1-8", "command": "true"},
                                     {"name": "last", "after": ["cpu"], "command": "touch cpus-done"}]}]})
    weft("run", "--out", "out", "--max-failures", 1, "--admission", admission,
         "--cluster", "cluster.yaml", "jobs.json")
    invariants.check(weft.folder / "out")


def test_an_all_core_task_is_not_starved_by_a_stream_of_small_ones(weft):
    weft.write("job.json", {"tasks": [
        {"name": "first", "priority": 1, "command": "sleep 0.1"},
        {"name": "wide", "priority": 1, "after": ["first"], "cpus": 4, "command": "touch wide"},
        {"name": "small", "array": "1-400",
         "command": "[ -e wide ] || { echo x >> before; sleep 0.1$((RANDOM % 9)); }"}]})
    weft("run", "--out", "out", "--cpus", 4, "job.json")
    assert len(weft.lines("before")) < 200


def test_short_tasks_go_on_beside_an_endless_flood_of_output(weft):
    weft.write("job.json", {"defaults": {"time_limit": "60s"}, "tasks": [
        {"name": "flood", "priority": 1,
         "command": "touch begun; until [ -e over ]; do head -c 50M /dev/zero; done"},
        {"name": "first", "command": wait_for("begun")},
        {"name": "short", "array": "1-50", "after": ["first"], "command": "echo {}"},
        {"name": "last", "after": ["short"], "command": "touch over"}]})
    weft("run", "--out", "out", "--cpus", 2, "job.json")
    assert weft("logs", "out", "short").stdout.split() == [str(number) for number in range(1, 51)]


def test_a_task_that_the_wall_time_interrupted_runs_in_the_next_allocation(weft):
    words = ["run", "--out", "out", "--resume", "--retries", 0]
    command = ["--", "sh", "-c", wait_for("go")]
    weft(*words, "--wall-time", "4s", *command, status=3)
    weft.write("go", "")
    weft(*words, *command)
    assert list(invariants.check(weft.folder / "out").attempts.outcome) == ["cancelled", "done"]


def test_board_operations_grow_no_faster_than_tasks(weft):
    def operations(tasks):
        weft("simulate", "--out", tasks, "--agents", 4, "--array", f"1-{tasks}", "--", "x")
        with h5py.File(weft.folder / str(tasks) / "run.h5") as run:
            return run["agents/board_ops"][:].sum()
    assert operations(200000) <= 12 * operations(20000)


def test_a_prediction_longer_than_the_whole_wall_time_does_not_keep_a_task_back(weft):
    weft.write("past.csv", "type,work\nslow,600\nslow,610\nslow,620\n")
    weft.write("job.yaml", "tasks:\n- {name: a, type: slow, command: 'true'}\n"
                           "- {name: b, type: other, work: 1, command: 'true'}")
    assert weft.json("simulate", "--history", "past.csv", "job.yaml")["makespan"] > 600
    weft("run", "--history", "past.csv", "--wall-time", "1m", "job.yaml")


def test_a_wrong_prediction_drops_no_job_that_is_in_nobodys_way(weft):
    weft.write("past.csv", "type,work\nslow,600\nslow,610\nslow,620\n")
    weft.write("job.yaml", "deadline: 1m\non_miss: cancel\ntasks:\n- {name: a, type: slow, command: 'true'}")
    assert weft.json("run", "--history", "past.csv", "job.yaml")["jobs"]["on_time"] == 1
