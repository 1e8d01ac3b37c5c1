"""Runs on a kernel that lacks the system calls which came after Linux 4.18, as a seccomp filter feigns."""

import ctypes
import errno
import os
import signal
import struct

import invariants
import pytest
from conftest import is_alive, until
from workloads import checked_graph, held_job

FIRST_MISSING_CALL = 424  # From Linux 5.1 on, new calls have one number on every architecture.
LOAD_NUMBER, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x35, 0x06
FAIL, ALLOW = 0x50000, 0x7FFF0000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER = 22, 38, 2


def age_the_kernel():
    steps = [(LOAD_NUMBER, 0, 0, 0), (JUMP_IF_AT_LEAST, 0, 1, FIRST_MISSING_CALL),
             (RETURN, 0, 0, FAIL | errno.ENOSYS), (RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert prctl(PR_SET_SECCOMP, ctypes.c_ulong(FILTER), program) == 0


@pytest.mark.parametrize("agents", [1, 2])
def test_tasks_run_and_are_stopped(weft, agents):
    graph = checked_graph()
    graph["tasks"] += [{"name": "loud", "command": "seq 100000; test ! -e /proc/$$/fd/3"},
                       {"name": "long", "command": "sleep 600", "time_limit": "0.1s"}]
    weft("run", "--out=out", "--agents", agents, weft.write("job.json", graph), status=1,
         preexec_fn=age_the_kernel)
    assert sorted(invariants.check(weft.folder / "out").attempts.outcome) == ["done"] * 61 + ["timeout"]


def test_no_task_outlives_a_killed_run(weft):
    running = weft.start("run", weft.write("job.json", held_job(1)), preexec_fn=age_the_kernel)
    task = until(lambda: weft.lines("started"))[0].split()[2]
    os.killpg(running.pid, signal.SIGKILL)
    until(lambda: not is_alive(task))
