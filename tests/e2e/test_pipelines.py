"""Sample sheets, sweeps, partial failure, selective reruns and PMC's files, through real runs."""

import os
import shutil
import subprocess
import time

import pytest

import invariants
from conftest import ROOT

EXAMPLES = ROOT / "jobs" / "examples"
NOTE = "echo $WEFT_TASK >> ran"


def read(weft, name):
    return (weft.folder / name).read_text()


def edit(weft, name, old, new):
    text = read(weft, name)
    assert old in text
    weft.write(name, text.replace(old, new))


def resume(weft, *words, file="job.yaml", status=0):
    """The tasks that ran, sorted. A dry run must have foreseen them all, and no more if none fails."""
    weft.write("ran", "")
    words = ("run", file, "--out", "run", "--resume", *words)
    foreseen = {line.split("\t")[0] for line in weft(*words, "--dry-run").stdout.splitlines()}
    assert read(weft, "ran") == ""
    weft(*words, status=status)
    invariants.check(weft.folder / "run")
    ran = sorted(read(weft, "ran").splitlines())
    assert set(ran) <= foreseen and (status != 0 or len(set(ran)) == len(foreseen))
    return ran


def test_the_demo_counts_the_primes(weft):
    weft.write("demo.yaml", (EXAMPLES / "demo.yaml").read_text().replace("0-23", "0-1"))
    weft("run", "demo.yaml")
    summary = read(weft, "weft-demo/summary.txt")
    assert summary == "148933 primes, 14871 twin pairs, widest gap 132 after 1357201\n"


def test_three_of_500_samples_fail_and_only_they_run_again(weft):
    shutil.copytree(EXAMPLES / "samples", weft.folder, dirs_exist_ok=True)
    tasks = weft.json("run", "pipeline.yaml", "--out", "run", "--agents", 2, status=1)["tasks"]
    assert (tasks["done"], tasks["failed"], tasks["skipped"]) == (1492, 3, 6)
    assert read(weft, "out/failed.txt").split() == ["S042", "S217", "S388"]
    assert len(read(weft, "out/all.tsv").splitlines()) == 497
    before = len(invariants.check(weft.folder / "run").attempts)

    for wrong in (",AGATCGGO,", ",see email,", ",,"):
        edit(weft, "samples.csv", wrong, ",AGATCGGA,")
    weft("run", "pipeline.yaml", "--out", "run", "--resume")
    run = invariants.check(weft.folder / "run")
    resumed = run.events.time[run.events.kind == "resume"].max()
    again = run.tasks.name[run.attempts.task[run.attempts.start >= resumed]]
    assert before == 1495 and sorted(again) == sorted(
        ["merge"] + [f"{step}[{sample}]" for step in ("sequence", "trim", "count") for sample in
                     ("S042", "S217", "S388")])
    assert read(weft, "out/failed.txt") == "" and len(read(weft, "out/all.tsv").splitlines()) == 500


def test_a_sweep_gives_each_trial_a_gpu_of_its_own(weft):
    shutil.copytree(EXAMPLES / "sweep", weft.folder, dirs_exist_ok=True)
    # A trial fails if its device is in use.
    edit(weft, "sweep.yaml", "    gpus: 1",
         "    gpus: 1\n    setup: exec 9> gpu$CUDA_VISIBLE_DEVICES; flock -n 9; sleep 0.02")
    weft("run", "sweep.yaml", "--cluster", "two-gpus.yaml", "--out", "run")
    assert "lr=0.01 batch=4 momentum=0.9" in read(weft, "out/best.txt")
    run = invariants.check(weft.folder / "run")
    trials = run.attempts.join(run.tasks.item, on="task").query("item != ''").sort_values("start")
    trials["gpu"] = [read(weft, f"out/{item}.tsv").split("gpu=")[1].strip() for item in trials.item]
    assert len(trials) == 12 and set(trials.gpu) <= {"0", "1"}


def test_the_nightly_job_is_silent_in_time_and_tells_cron_when_late(weft):
    shutil.copytree(EXAMPLES / "nightly", weft.folder, dirs_exist_ok=True)
    weft.write("data/file", "content")

    def cron(seconds_to_six):
        east = (6 * 3600 - seconds_to_six - int(time.time())) % 86400
        zone = f"XXX-{east // 3600}:{east // 60 % 60}:{east % 60}"
        return subprocess.run("./nightly.sh", cwd=weft.folder, env={**weft.env, "SOURCE": "data", "TZ": zone},
                              capture_output=True, text=True, timeout=120)

    early = cron(3600)
    assert (early.returncode, early.stdout) == (0, "")
    edit(weft, "nightly.yaml", "mkdir -p out", "sleep 5 && mkdir -p out")
    late = cron(5)
    assert late.returncode == 4 and "late" in late.stdout


PIPELINE = f"""
tasks:
  - {{name: a, command: ./a.sh, env: {{V: one}}, setup: export S=1, inputs: [in.txt], memory: 10M}}
  - {{name: b, array: 1-2, after: [a], command: "{NOTE}; sh b.sh"}}
  - {{name: c, array: 1-2, after: [b], command: "{NOTE}"}}
  - {{name: other, command: "{NOTE} # as it was"}}
"""
BELOW_A = ["b[1]", "b[2]", "c[1]", "c[2]"]


@pytest.fixture
def finished(weft):
    weft.write("job.yaml", PIPELINE)
    weft.write("a.sh", f"#!/bin/sh\n{NOTE}\n").chmod(0o755)
    weft.write("b.sh", "true\n")
    weft.write("in.txt", "one")
    assert resume(weft) == ["a", *BELOW_A, "other"]
    return weft


def test_a_resume_reruns_what_was_edited_and_its_descendants(finished):
    for name, old, new, expected in [
        ("job.yaml", "as it was", "edited", ["other"]),
        ("job.yaml", "V: one", "V: two", ["a", *BELOW_A]),
        ("job.yaml", "S=1", "S=2", ["a", *BELOW_A]),
        ("a.sh", "sh\n", "sh\n# edited\n", ["a", *BELOW_A]),
        ("in.txt", "one", "three", ["a", *BELOW_A]),
        ("b.sh", "true", ": ok", BELOW_A),
        ("job.yaml", "name: other,", "name: other, after: [a],", ["other"]),
        ("job.yaml", "c, array: 1-2", "c, array: 0-2", ["c[0]"]),
    ]:
        edit(finished, name, old, new)
        assert resume(finished) == expected, new
    assert resume(finished) == []


def test_resources_order_and_touched_scripts_rerun_nothing(finished):
    edit(finished, "job.yaml", "10M", "20M, cpus: 0.5, retries: 2, time_limit: 1h, priority: 3")
    edit(finished, "job.yaml", "1-2", "'2,1'")
    top, *tasks = read(finished, "job.yaml").strip().splitlines()
    finished.write("job.yaml", "\n".join(["# a comment", top, *reversed(tasks)]))
    os.utime(finished.folder / "a.sh", (0, 0))
    assert resume(finished) == []
    (finished.folder / "b.sh").unlink()
    assert resume(finished) == []


def test_more_memory_for_three_failed_tasks_reruns_only_those(weft):
    weft.write("job.yaml", f"tasks:\n- name: a\n  array: 1-6\n  memory: 10M\n"
                           f"  command: {NOTE}; [ {{}} -le 3 ] || [ -e fixed ]")
    assert len(resume(weft, status=1)) == 6
    edit(weft, "job.yaml", "10M", "20M")
    weft.write("fixed", "")
    assert resume(weft) == ["a[4]", "a[5]", "a[6]"]


def test_rerun_forces_tasks_and_their_descendants(finished):
    assert resume(finished, "--rerun", "b[2]") == ["b[2]", "c[1]", "c[2]"]
    assert resume(finished, "--rerun", "o*", "--rerun", "c") == ["c[1]", "c[2]", "other"]
    refused = finished("run", "job.yaml", "--out", "run", "--resume", "--rerun", "nothing", status=2)
    assert "nothing" in refused.stderr
    assert resume(finished) == []


def test_an_array_that_grows_past_one_keeps_its_success(weft):
    weft.write("job.yaml", {"defaults": {"command": NOTE}, "tasks": [
        {"name": "a", "array": "1-2"}, {"name": "b", "each": ["x"], "after": ["a"]}]})
    resume(weft)
    edit(weft, "job.yaml", '"x"', '"x", "y"')
    assert resume(weft) == ["b[y]"]


def test_a_command_list_is_known_by_its_text(weft):
    weft.write("list.txt", f"{NOTE}\n{NOTE}\n{NOTE}; test -e ok\n")
    assert resume(weft, file="list.txt", status=1) == ["1", "2", "3"]
    weft.write("list.txt", f"# a comment\n\n{read(weft, 'list.txt')}{NOTE}\n")
    weft.write("ok", "")
    assert resume(weft, file="list.txt") == ["5", "6"]


@pytest.mark.parametrize("merges", [{}, {"array": "1-2"}])
def test_after_any_knows_how_each_parent_ended(weft, merges):
    weft.write("job.yaml", {"tasks": [
        {"name": "a", "each": ["x", "y"], "command": f"{NOTE}; test -e {{}}"},
        {"name": "b", "after_each": ["a"], "command": NOTE},
        {"name": "m", "after_any": ["a", "b"], **merges,
         "command": f'{NOTE}; sort "$WEFT_PARENTS" > seen$WEFT_ITEM'}]})
    names, seen = (["m[1]", "m[2]"], "seen2") if merges else (["m"], "seen")
    weft.write("x", "")
    assert resume(weft, status=1) == ["a[x]", "a[y]", "b[x]", *names]
    assert read(weft, seen) == "a[x]\tx\tdone\na[y]\ty\tfailed\nb[x]\tx\tdone\nb[y]\ty\tskipped\n"
    weft.write("y", "")
    assert resume(weft) == ["a[y]", "b[y]", *names]
    assert read(weft, seen).count("done") == 4
    assert resume(weft) == []


def test_items_and_fields_arrive_as_they_were_written(weft):
    weft.write("sheet.csv", '\ufeffPlate 7;;\r\n id ;Read 1;\r\n\r\na b;"$(touch x); it\'s ""*""";\r\n')
    weft.write("job.yaml", {"tasks": [{
        "each": {"table": "sheet.csv", "key": "id"}, "setup": "show() { printf '%s\\n' \"$@\"; }",
        "shell": "sh", "env": {"V": "{Read 1}"},
        "command": 'show {} {Read 1} "$WEFT_ITEM_Read_1" "$V"', "stdout": "{}/out"}]})
    weft("run", "job.yaml")
    assert read(weft, "a b/out").splitlines() == ["a b"] + 3 * ['$(touch x); it\'s "*"']


def test_a_retry_waits_without_its_tokens_and_keeps_the_earlier_output(weft):
    weft.write("job.yaml", {"tasks": [
        {"name": "flaky", "priority": 1, "retries": 1, "retry_delay": "1s", "stdout": "out",
         "command": "echo $WEFT_ATTEMPT; test $WEFT_ATTEMPT = 2"},
        {"name": "other", "command": "true"}]})
    weft("run", "job.yaml", "--cpus", 1, "--out", "run")
    run = invariants.check(weft.folder / "run")
    first, second = run.attempts_of("flaky").itertuples()
    assert second.start - first.end >= 0.999
    assert first.start < run.attempts_of("other").start.item() < second.start
    assert (read(weft, "out.1"), read(weft, "out")) == ("1\n", "2\n")


def test_max_failures_starts_nothing_more_and_can_be_resumed(weft):
    weft.write("job.yaml", {"tasks": [{"name": "t", "array": "1-30", "command": f"{NOTE}; test -e ok"}]})
    assert len(resume(weft, "--cpus", 1, "--max-failures", 3, status=1)) == 3
    weft.write("ok", "")
    assert len(resume(weft, "--max-failures", 3)) == 30


def test_pmc_forwards_whole_outputs_of_successes_only(weft):
    weft.write("f.dag", "".join(
        f'TASK {name} -f FD=piped -F {name}.tmp=moved bash -c "for i in 1 2; do echo {name} >&$FD; '
        f'echo {name} >> {name}.tmp; sleep 0.05; done; test {name} != bad"\n' for name in ("a", "b", "bad"))
        + "TASK quiet --pipe-forward FD=piped --file-forward none=moved true\n")
    assert weft.json("run", "f.dag", "--cpus", 4, status=1)["tasks"]["done"] == 3
    assert {read(weft, "piped"), read(weft, "moved")} <= {"a\na\nb\nb\n", "b\nb\na\na\n"}
    assert not (weft.folder / "a.tmp").exists()


def test_pmc_priorities_variables_and_tries(weft):
    show = ('sh -c "echo $PMC_TASK $PMC_CPUS $PMC_MEMORY $PMC_RANK $PMC_HOST_RANK >> ran; '
            'test $PMC_TASK != low"')
    flags = ["low -p -5 -c 2 -t 2", "mid -c 2", "top -p 9 -c 1.1 -m 99.1"]
    weft.write("p.dag", "".join(f"TASK {own} {show}\n" for own in flags))
    weft("run", "p.dag", "--cpus", 2, "--retries", 5, status=1)
    assert read(weft, "ran").splitlines() == ["top 2 100 0 0", "mid 2 0 0 0", "low 2 0 0 0", "low 2 0 0 0"]
    assert "low" in weft("run", "p.dag", "--cpus", 1, status=2).stderr


def test_pmc_affinity_lists_the_cores_that_a_task_may_use(weft):
    weft.write("p.dag", 'TASK a sh -c "echo $PMC_AFFINITY > cores"\n')
    weft("run", "p.dag")
    assert set(map(int, read(weft, "cores").split(","))) == os.sched_getaffinity(0)


def test_a_rescue_file_counts_until_a_task_is_edited(weft):
    weft.write("d.dag", "".join(f'TASK {name} sh -c "{NOTE}"\n' for name in "ABC") + "EDGE A B\nEDGE B C\n")
    weft.write("d.dag.rescue", "DONE A\nDONE B\nDONE A\n")
    assert resume(weft, file="d.dag") == ["C"]
    edit(weft, "d.dag", "TASK B sh", "TASK B sh -e")
    assert resume(weft, file="d.dag") == ["B", "C"]


@pytest.mark.parametrize("inputs", ["data", "data/*/*.csv", "~/data/in/a.csv"])
def test_inputs_may_be_a_folder_a_pattern_or_at_home(weft, inputs):
    weft.env["HOME"] = str(weft.folder)
    weft.write("job.json", {"tasks": [{"name": "a", "inputs": [inputs], "command": "echo x >> ran"}]})
    for content, runs in [("1", 1), (None, 1), ("22", 2)]:
        if content:
            weft.write("data/in/a.csv", content)
        weft("run", "--out", "out", "--resume", "job.json")
        assert len(weft.lines("ran")) == runs


def test_no_folder_is_named_after_a_tilde_or_a_variable(weft):
    weft.env["HOME"] = str(weft.write("home/work/keep", "").parents[1])
    weft.write("job.yaml", "tasks:\n- {name: a, cwd: ~/work, stdout: ~/logs/a, command: ls}")
    weft("run", "job.yaml")
    assert weft.lines("home/logs/a") == ["keep"]
    weft.write("job.yaml", "tasks:\n- {name: a, stdout: $SCRATCH/a, command: ls}")
    assert "job.yaml:2: stdout: variables are not expanded" in weft("run", "job.yaml", status=2).stderr
