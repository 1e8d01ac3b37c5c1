"""weft run: starting the ranks, refusing, stopping and resuming."""

import os
import shlex
import signal

import invariants
import pytest
from conftest import is_alive, until
from workloads import checked_graph, held_job

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]


@pytest.mark.parametrize("options", [
    "", "--window message --cpus 2", "--agents 4", "--agents 4 --window rma", "--agents 4 --window message",
    "--agents 6 --region-size 2"])
def test_a_graph_runs_in_order_and_once(weft, options):
    weft.write("graph.json", checked_graph())
    summary = weft.json("run", "--out", "out", *options.split(), "graph.json")
    assert summary["tasks"]["done"] == summary["tasks"]["total"] == 60
    run = invariants.check(weft.folder / "out")
    assert len(run.attempts) == 60
    assert not run.events.kind.isin(["death", "rescan"]).any()


def test_under_the_users_mpirun_one_rank_concludes(weft):
    weft.write("job.yaml", "tasks:\n- {name: a, array: 1-9, command: 'test {} != 4'}")
    weft.prefix = MPIRUN
    summary = weft.json("run", "--out", "out", "job.yaml", status=1)
    assert (summary["out"], summary["tasks"]["done"], summary["tasks"]["failed"]) == ("out", 8, 1)
    assert len(invariants.check(weft.folder / "out").agents) == 3


def test_usr1_through_the_users_mpirun_stops_the_run_cleanly(weft):
    weft.write("job.json", held_job(3))
    weft.prefix = MPIRUN
    running = weft.start("run", "--out", "out", "--cpus", 1, "job.json")
    until(lambda: len(weft.lines("started")) == 3)
    running.send_signal(signal.SIGUSR1)
    assert "Resume with" in running.finish(status=3)
    assert list(invariants.check(weft.folder / "out").attempts.outcome) == ["cancelled"] * 3


@pytest.mark.parametrize("prefix, agents", [([], 1), ([], 2), (MPIRUN, 3)])
def test_a_task_too_large_for_every_agent_leaves_nothing_behind(weft, prefix, agents):
    weft.write("job.yaml", "tasks:\n- {name: small, command: touch ran}\n"
                           "- {name: big, cpus: 3, command: 'true'}")
    weft.prefix = prefix
    result = weft("run", "--out", "out", "--agents", agents, "--cpus", 2, "job.yaml", status=2)
    assert result.stderr.count("job.yaml:3") == 1
    assert not (weft.folder / "ran").exists() and not (weft.folder / "out").exists()


def test_a_refused_resume_keeps_the_earlier_results(weft):
    weft.write("job.yaml", "tasks:\n- {name: big, cpus: 2, command: 'false'}")
    weft("run", "--out", "out", "--cpus", 2, "job.yaml", status=1)
    weft("run", "--out", "out", "--cpus", 1, "--resume", "job.yaml", status=2)
    assert list(invariants.check(weft.folder / "out").tasks.state) == ["failed"]


@pytest.mark.parametrize("options, cause", [
    ("--resume", "needs --out"), ("--agents 0", "--agents"), ("--window udp", "not one of"),
    ("--wall-time 30", "--wall-time"), ("--hosts a,,b", "not a host"), ("--hosts=-oProxy", "not a host"),
    ("--lease 10ms", "--lease"), ("--mpc-weights 1,2", "4 numbers"),
    ("--history h --no-history", "not both")])
def test_bad_options_are_refused(weft, options, cause):
    assert cause in weft("run", *options.split(), "--", "true", status=2).stderr
    assert not (weft.folder / "weft-runs").exists()


def test_closed_standard_streams_do_no_harm(weft):
    weft.prefix = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"]
    weft("run", "--out", "out", "--agents", 2, "--", "echo", "text")
    assert list(invariants.check(weft.folder / "out").tasks.state) == ["done"]


def test_one_rank_under_mpirun_launches_no_more(weft):
    weft.prefix = [*MPIRUN[:-1], "1"]
    weft("run", "--out", "out", "--agents", 2, "--", "true")
    assert len(invariants.check(weft.folder / "out").agents) == 1


def test_a_resume_learns_from_a_launch_that_left_no_history(weft):
    weft.write("job.yaml", "tasks:\n- {name: a, array: 1-4, command: sleep 0.05}")
    weft("run", "--out", "out", "--no-history", "--cpus", 4, "job.yaml")
    weft("run", "--out", "out", "--no-history", "--resume", "--rerun", "a[1]", "job.yaml")
    run = invariants.check(weft.folder / "out")
    took = run.superseded.end[0] - run.superseded.start[0]
    assert run.attempts_of("a[1]").predicted.item() == pytest.approx(took, rel=0.9)


def test_a_folder_holds_one_run(weft):
    weft.write("job.json", held_job(1))
    first = weft.start("run", "--out", "out", "job.json")
    until(lambda: weft.lines("started"))
    assert "still going" in weft("run", "--out", "out", "--resume", "job.json", status=2).stderr
    weft.write("go", "")
    first.finish()
    assert "--resume" in weft("run", "--out", "out", "job.json", status=2).stderr


@pytest.mark.parametrize("agents, stop", [(1, signal.SIGINT), (1, signal.SIGUSR1), (2, signal.SIGINT),
                                          (2, signal.SIGTERM)])
def test_a_signal_stops_the_run_and_the_printed_command_resumes_it(weft, agents, stop):
    weft.write("my job.json", held_job(agents))
    running = weft.start("run", "--agents", agents, "--cpus", 1, "my job.json")
    until(lambda: len(weft.lines("started")) == agents)
    os.killpg(running.pid, stop)
    output = running.finish(status=3)
    assert not any(is_alive(line.split()[2]) for line in weft.lines("started"))
    weft.write("go", "")
    weft(*shlex.split(output[output.index("weft run --resume"):])[1:])
    [folder] = (weft.folder / "weft-runs").iterdir()
    assert list(invariants.check(folder).attempts_of("held[1]").outcome) == ["cancelled", "done"]


@pytest.mark.parametrize("agents", [1, 2])
def test_killing_weft_itself_ends_its_tasks_and_a_resume_skips_what_was_done(weft, agents):
    job = held_job(1)
    job["tasks"][0]["after"] = ["first"]
    job["tasks"].append({"name": "first", "command": "mkdir first"})
    weft.write("job.json", job)
    words = ["run", "--out", "out", "--resume", "--agents", agents, "job.json"]
    running = weft.start(*words)
    task = until(lambda: weft.lines("started"))[0].split()[2]
    running.kill()
    until(lambda: not is_alive(task))
    weft.write("go", "")
    weft(*words)
    weft(*words)
    assert len(invariants.check(weft.folder / "out").attempts_of("first")) == 1


def test_dry_run_and_rerun(weft):
    weft.write("job.yaml", "tasks:\n- {name: a, command: echo a >> ran}\n"
                           "- {name: b, command: echo b >> ran}\n"
                           "- {name: c, after: [b], command: echo c >> ran}")
    assert len(weft("run", "--dry-run", "--out", "out", "job.yaml").stdout.splitlines()) == 3
    assert not (weft.folder / "out").exists()
    weft("run", "--out", "out", "job.yaml")
    again = ["run", "--out", "out", "--resume", "--rerun", "b", "job.yaml"]
    assert [line.split("\t")[0] for line in weft(*again, "--dry-run").stdout.splitlines()] == ["b", "c"]
    weft(*again)
    assert sorted(weft.lines("ran")) == list("abbcc")


def test_a_pmc_rescue_file_is_honoured(weft):
    weft.write("x.dag", "TASK a /bin/mkdir a\nTASK b /bin/mkdir b\nEDGE a b\n")
    weft.write("x.dag.rescue", "DONE a\n")
    weft("run", "--out", "out", "x.dag")
    assert not (weft.folder / "a").exists() and (weft.folder / "b").exists()
    invariants.check(weft.folder / "out")


def test_the_wall_time_runs_what_fits_and_cancels_the_rest(weft):
    weft.write("job.yaml", "tasks:\n- {name: long, work: 600, command: touch long}\n"
                           "- {name: short, work: 0.1, command: touch short}\n"
                           "- {name: overruns, work: 0.1, command: sleep 600}")
    summary = weft.json("run", "--out", "out", "--cpus", 2, "--wall-time", "4s", "job.yaml", status=3)
    assert (weft.folder / "short").exists() and summary["tasks"]["failed"] == 0
    assert not (weft.folder / "long").exists()
    assert list(invariants.check(weft.folder / "out").attempts_of("overruns").outcome) == ["cancelled"]


def test_a_task_that_fits_no_allocation_is_tried_once_nothing_else_is_left(weft):
    weft.write("job.yaml", "tasks:\n- {name: long, work: 600, command: touch long}\n"
                           "- {name: short, command: 'true'}")
    words = ["run", "--out", "out", "--resume", "--wall-time", "1m", "job.yaml"]
    assert "would not end within the wall time" in weft(*words, status=3).stdout
    assert not (weft.folder / "long").exists()
    weft(*words)


def test_emulation_scales_work_speeds_arrivals_and_transfers(weft):
    weft.write("cluster.yaml", "agents:\n- {speed: {x: 2}}\n- {speed: {y: 1}}")
    weft.write("job.yaml", "arrival: 100\ntasks:\n- {name: a, type: x, work: 1, actual: 200}\n"
                           "- {name: b, type: y, work: 100, after: [{task: a, transfer: 300}]}")
    weft("run", "--out", "out", "--emulate", 0.001, "--cluster", "cluster.yaml", "job.yaml", timeout=60)
    run = invariants.check(weft.folder / "out")
    a, b = run.attempts.sort_values("start").itertuples()
    assert (a.agent, b.agent, run.jobs.arrival[0]) == (0, 1, pytest.approx(0.1))
    assert a.end - a.start >= 0.1 and b.start - a.end >= 0.299 and b.end - b.start >= 0.1
    assert not (weft.folder / "state").exists()


def test_an_emulations_clock_starts_when_its_agents_are_up(weft):
    slow = weft.write("slow", '#!/bin/sh\nsleep 3\nexec "$@"\n')
    slow.chmod(0o755)
    weft.env["OMPI_MCA_orte_fork_agent"] = str(slow)
    weft.write("job.yaml", "deadline: 300\ntasks:\n- {name: a, work: 1}")
    summary = weft.json("run", "--out", "out", "--emulate", 0.01, "--agents", 2, "job.yaml")
    assert summary["startup"] > summary["mean_wait"] and summary["jobs"]["on_time"] == 1
    invariants.check(weft.folder / "out")


def test_emulating_in_no_time(weft):
    summary = weft.json("run", "--emulate", 0, "--agents", 2, "--array", "1-5000", "--", "x")
    assert summary["tasks"]["done"] == 5000
