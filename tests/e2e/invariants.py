"""Checks a run against every invariant that its run.h5 can show. Shares no code with Weft.

    run = check(folder)      # asserts, and returns the tables
    run = read_run(folder)   # a pandas DataFrame per table: run["attempts"], or run.attempts
"""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

ATTEMPT_COLUMNS = ("task agent thread ready start end outcome exit_code cpus memory predicted cpu_seconds "
                   "peak_memory")
REQUIRED = {
    "jobs": "name arrival deadline finish reward state",
    "tasks": "job name item type work cpus memory state",
    "edges": "parent child any",
    "attempts": ATTEMPT_COLUMNS,
    "superseded": ATTEMPT_COLUMNS,
    "threads": "job agent claimed due reward",
    "agents": "host region cpus memory reward board_ops board_ops_served",
    "telemetry": "time agent free_cpus free_memory free_io queued running capacity",
    "events": "time agent kind detail",
}


class Run(dict):
    """The tables by name, and the root attributes as `attrs`."""

    __getattr__ = dict.__getitem__

    def attempts_of(self, name):
        rows = self.tasks.index[self.tasks["name"] == name]
        return self.attempts[self.attempts.task.isin(rows)].sort_values("start")


def _column(dataset):
    assert dataset.ndim == 1 and dataset.chunks and dataset.compression, f"{dataset.name} is stored wrongly"
    if h5py.check_string_dtype(dataset.dtype):
        return dataset.asstr()[:]
    members = h5py.check_enum_dtype(dataset.dtype)
    return np.array(sorted(members, key=members.get), dtype=object)[dataset[:]] if members else dataset[:]


def read_run(folder):
    path = Path(folder)
    with h5py.File(path if path.is_file() else path / "run.h5", "r") as file:
        run = Run({table: pd.DataFrame({name: _column(data) for name, data in file[table].items()})
                   for table in REQUIRED}, attrs=dict(file.attrs))
    for table, columns in REQUIRED.items():
        assert set(columns.split()) <= set(run[table]), f"/{table} lacks a column"
    return run


def _references(run):
    for table, column, target, least in [
            ("tasks", "job", "jobs", 0), ("edges", "parent", "tasks", 0), ("edges", "child", "tasks", 0),
            ("attempts", "task", "tasks", 0), ("attempts", "agent", "agents", 0),
            ("attempts", "thread", "threads", -1), ("superseded", "task", "tasks", -1),
            ("threads", "job", "jobs", -1), ("threads", "agent", "agents", 0),
            ("telemetry", "agent", "agents", 0), ("events", "agent", "agents", -1)]:
        rows = run[table]
        yield f"/{table}/{column} names no row", rows[~rows[column].between(least, len(run[target]) - 1)]


def _per_task(run, attempts, column, how):
    return attempts.groupby("task")[column].agg(how).reindex(run.tasks.index).to_numpy(dtype=float)


def _attempts(run, slack):
    attempts = run.attempts.assign(done=run.attempts.outcome == "done")
    attempts = attempts.sort_values(["task", "start", "end", "done"])
    yield "an attempt has no length of zero or more", attempts[~(attempts.end >= attempts.start)]
    yield "an attempt started before it was ready", attempts[attempts.start + slack < attempts.ready]
    arrival = run.jobs.arrival.to_numpy()[run.tasks.job.to_numpy()[attempts.task]]
    yield "a task started before its job arrived", attempts[attempts.start + slack < arrival]

    before = attempts.shift()
    again = attempts.task == before.task
    yield "a task ran twice at once", attempts[again & (attempts.start + slack < before.end)]
    yield "a task ran after its success", attempts[again & (before.outcome == "done")]
    successes = np.bincount(attempts.task[attempts.outcome == "done"], minlength=len(run.tasks))
    yield "a task is done without exactly one success", run.tasks[successes != (run.tasks.state == "done")]
    bad_ends = attempts.task[~attempts.outcome.isin(["done", "cancelled"])]
    yield "a task failed with no attempt", run.tasks[
        (run.tasks.state == "failed") & ~run.tasks.index.isin(bad_ends)]


def _order(run, slack):
    edges, state = run.edges, run.tasks.state.to_numpy()
    started = _per_task(run, run.attempts, "start", "min")[edges.child]
    succeeded = _per_task(run, run.attempts[run.attempts.outcome == "done"], "end", "max")[edges.parent]
    ended = _per_task(run, run.attempts, "end", "max")[edges.parent]
    needs, began = edges["any"] == 0, ~np.isnan(started)
    yield "a task started before its parent succeeded", edges[needs & began & ~(started + slack >= succeeded)]
    unresolved = (state[edges.parent] == "pending") | (started + slack < ended)
    yield "an after_any task started before its parent ended", edges[~needs & began & unresolved]

    doomed = np.isin(state[edges.parent], ["failed", "skipped"]) & needs
    yield "a task is skipped without cause, or the reverse", run.tasks[
        run.tasks.index.isin(edges.child[doomed]) != (state == "skipped")]


def _tokens(run, slack):
    held = run.attempts[run.attempts.end - run.attempts.start > slack]
    for token in ("cpus", "memory"):
        amount = held[token].astype(float)
        steps = pd.concat([pd.DataFrame({"agent": held.agent, "time": held.start + slack, "change": amount}),
                           pd.DataFrame({"agent": held.agent, "time": held.end, "change": -amount})],
                          ignore_index=True).sort_values(["agent", "time", "change"])
        steps["held"] = steps.groupby("agent").change.cumsum()
        yield f"an agent's {token} were overdrawn", steps[
            steps.held > run.agents[token].to_numpy()[steps.agent] + 1e-6]
    yield "telemetry shows a debt", run.telemetry[
        (run.telemetry.free_cpus < 0) | (run.telemetry.free_memory < 0)]


def _jobs(run, slack):
    jobs, tasks = run.jobs, run.tasks
    finished = jobs.state.isin(["on_time", "late"])
    unfinished = jobs.index.isin(tasks.job[tasks.state != "done"])
    yield "a job's state disagrees with its tasks", jobs[finished == unfinished]
    ends = pd.Series(_per_task(run, run.attempts, "end", "max")).groupby(tasks.job).max().reindex(jobs.index)
    yield "a job finished before its last task", jobs[finished & ~(jobs.finish + slack >= ends)]
    yield "a late job is called on time", jobs[
        (jobs.state == "on_time") & (jobs.finish > jobs.deadline + slack)]
    yield "a job is called late wrongly", jobs[(jobs.state == "late") & ~(jobs.finish > jobs.deadline)]
    cancelled = tasks[tasks.state == "cancelled"]
    yield "a task is cancelled in a job that stands", cancelled[
        jobs.state.to_numpy()[cancelled.job] != "withdrawn"]
    overpaid = run.agents.reward.sum() > jobs.reward[jobs.state == "on_time"].sum() * (1 + 1e-9)
    yield "more was paid than the jobs in time offered", run.agents if overpaid else []


def _wake_ups(run):
    if not run.events.kind.isin(["death", "resume"]).any():
        yield "a wake-up was lost in a run without faults", run.events[run.events.kind == "rescan"]


def faults(run, slack=1e-3):
    """A description of each broken invariant. `slack` is how far clocks may disagree, in seconds."""
    def broken(*checks):
        return [f"{what}:\n{rows.head()}" for found in checks for what, rows in found if len(rows)]

    return broken(_references(run)) or broken(
        _attempts(run, slack), _order(run, slack), _tokens(run, slack), _jobs(run, slack), _wake_ups(run))


def check(folder, slack=1e-3):
    run = read_run(folder)
    assert run.attrs["format_version"] == 1
    found = faults(run, slack)
    assert not found, "\n".join(found)
    return run


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(argument)
