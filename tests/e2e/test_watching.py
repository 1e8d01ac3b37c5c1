"""The summary, the progress bar, `weft status`, `weft logs` and `weft wait`, and damage to the journal."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import time

import pytest

import invariants

GATE = "until [ -e gate ]; do sleep 0.05; done"
GATED = {"deadline": "1h", "tasks": [
    {"name": "first", "command": f"echo early; {GATE}; echo late", "priority": 1},
    {"name": "second", "command": "echo second", "after": ["first"]},
    {"name": "rival", "command": "true"}]}


@contextlib.contextmanager
def started(weft, *words, **options):
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": weft.folder, "env": weft.env, **options}
    with subprocess.Popen([weft.binary, *map(str, words)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def live(weft):
    """A run on one CPU whose first task has started, and waits for the file `gate`."""
    with started(weft, "run", "--out", "run", "--cpus", 1, weft.write("job.json", GATED)) as run:
        while "early" not in weft("logs", "run", status=None).stdout:
            assert run.poll() is None
            time.sleep(0.05)
        yield run


def test_status_of_a_live_run_and_why_tasks_wait(weft, live):
    status = weft.json("status", "run")
    assert (status["state"], status["running"], status["tasks"]["pending"]) == ("running", 1, 3)
    [agent], [job] = status["agents"], status["job_progress"]
    assert (agent["rank"], agent["role"], agent["state"]) == (0, "controller", "running")
    os.kill(agent["pid"], 0)
    assert (job["name"], job["total"], job["running"], job["risk"]) == ("job", 3, 1, "unknown")
    assert "first (" in weft("status", "run").stdout
    for task, answer in [("first", "has been running"), ("second", "waiting for first (running)"),
                         ("rival", "waiting for tokens: it needs 1 CPU")]:
        assert answer in weft("status", "run", "--why", task).stdout
    assert "no task matches" in weft("status", "run", "--why", "third", status=2).stderr


def test_follow_watch_and_wait_end_with_the_run(weft, live):
    with (started(weft, "logs", "run", "--follow") as follow, started(weft, "wait", "run", "--json") as wait,
          started(weft, "status", "run", "--watch", "--json") as watch):
        assert follow.stdout.readline() == "early\n"
        assert json.loads(watch.stdout.readline())["state"] == "running"
        weft.write("gate", "")
        assert follow.stdout.read() == "late\nsecond\n"
        assert json.loads(watch.stdout.readlines()[-1])["state"] == "ended"
        assert json.load(wait.stdout)["tasks"]["done"] == 3
        assert wait.wait() == 0
        invariants.check(weft.folder / "run")


def test_a_killed_run_says_that_it_is_dead(weft, live):
    live.kill()
    result = weft("wait", "run", status=3)
    assert "is dead" in result.stderr and "Resume with:" in result.stdout
    assert weft.json("status", "run")["state"] == "dead"
    weft("report", "run")
    assert list(invariants.check(weft.folder / "run").tasks.state) == ["pending"] * 3


def test_a_terminal_gets_a_progress_bar(weft):
    screen, terminal = pty.openpty()
    weft.env["TERM"] = "xterm"
    with started(weft, "run", "--cpus", 1, weft.write("job.json", GATED), stderr=terminal) as run:
        os.close(terminal)
        shown = b""
        while b"0/3 done, 1 running" not in shown:
            shown += os.read(screen, 4096)
        weft.write("gate", "")
        assert "3 done" in run.stdout.read()
    os.close(screen)


def test_failures_in_the_summary_the_logs_and_why(weft):
    job = weft.write("job.json", {"tasks": [
        {"name": "bad", "command": "echo try $WEFT_ATTEMPT; seq 100 >&2; exit 5", "retries": 1},
        {"name": "child", "command": "true", "after": ["bad"]},
        {"name": "say", "command": ["printf", "%s\\0", "{}"], "array": "1-12"}]})
    summary = weft("run", "--out", "run", job, status=1).stdout
    assert "Failed: bad: exit status 5, on attempt 2" in summary
    assert "| 100\n" in summary and "| 50\n" not in summary
    assert "12 done, 1 failed, 1 skipped" in summary
    assert weft("wait", "run", status=1).stdout == summary
    assert "because bad failed" in weft("status", "run", "--why", "child").stdout

    assert weft("logs", "run", "say").stdout == "".join(f"{n}\0" for n in range(1, 13))
    assert weft("logs", "run", "say[1]").stdout == "1\0"
    assert weft("logs", "run", "bad").stdout == "try 2\n"
    assert weft("logs", "run", "bad", "--stderr").stdout.split() == [str(n) for n in range(1, 101)]
    assert "try 1\n" in weft("logs", "run", "bad", "--attempts").stdout
    failed = weft("logs", "run", "--failed").stdout
    assert "try 2" in failed and "\n100\n" in failed and "say" not in failed


def test_logs_come_from_whichever_launch_ran_the_task(weft):
    weft("run", "--out", "run", weft.write("list", "echo kept\necho old\n"))
    weft("run", "--out", "run", "--resume", weft.write("list", "echo new\necho kept\n"))
    assert weft("logs", "run").stdout == "new\nkept\n"
    assert list(invariants.check(weft.folder / "run").superseded.task) == [-1]


@pytest.mark.parametrize("command", ["status", "logs", "wait", "report"])
def test_a_folder_without_a_run_is_refused(weft, command):
    assert "holds no run" in weft(command, ".", status=2).stderr


def test_only_what_was_in_damaged_records_runs_again(weft):
    count = 300
    job = weft.write("job.json", {"tasks": [
        {"name": "a", "array": f"1-{count}", "command": "echo a{} >> ran"},
        {"name": "b", "after_each": ["a"], "command": "echo b{} >> ran"}]})
    weft("run", "--out", "whole", job)
    [journal] = (weft.folder / "whole").glob("*journal*")
    sound = journal.read_bytes()
    half = len(sound) // 2
    for number, (damaged, lost) in enumerate([
            (sound[:half] + bytes(8192) + sound[half + 8192:], 8192), (bytes(8192) + sound[8192:], 8192),
            (sound[:half + 1], half), (sound[:7], len(sound))]):
        folder = shutil.copytree(weft.folder / "whole", weft.folder / f"damaged{number}")
        (folder / journal.name).write_bytes(damaged)
        ran = weft.write("ran", "")
        assert weft.json("run", "--out", folder, "--resume", job)["tasks"]["done"] == 2 * count
        assert len(ran.read_text().split()) <= 2 * count * 1.3 * lost / len(sound) + 5
        invariants.check(folder)
