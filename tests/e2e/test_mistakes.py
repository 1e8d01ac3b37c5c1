"""What a newcomer types, with the habits of GNU parallel, Slurm and pegasus-mpi-cluster."""

import shlex

import pytest

import invariants


@pytest.mark.parametrize("line, advice", [
    ("rnu", "did you mean 'run'?"),
    ("run --seed 1 -- touch ran", "--seed is an option of `weft simulate` only"),
    ("simulate --stay -- touch ran", "--stay is an option of `weft run` only"),
    ("run -j4 -- touch ran", "did you mean '--cpus'?"),
    ("run --max-wall-time=5 -- touch ran", "did you mean '--wall-time'?"),
    ("run touch ran", "put -- before it"),
    ("run -- touch ::: ran", "--each-line"),
    ("run --array 1-2 -- 'touch ran{}'", "write -- bash -c 'touch ran{}'"),
    ("run --agents 1000001 -- touch ran", "from 1 to 1000000"),
])
def test_a_wrong_command_line_is_told_what_to_write(weft, line, advice):
    assert advice in weft(*shlex.split(line), status=2).stderr
    assert not list(weft.folder.iterdir())


@pytest.mark.parametrize("file, text, message", [
    ("j.yaml", "- {name: a, command: x, after: b}\n- {name: b, command: x, after: a}",
     "j.yaml:3: these tasks wait for each other in a cycle: a -> b -> a"),
    ("j.yaml", "- {name: a, command: x, after: gone}", "j.yaml:3: no task is named 'gone'"),
    ("j.yaml", "- {name: first, command: x}",
     "j.yaml:3: two tasks are named 'first'; the other is on line 2"),
    ("j.yaml", "- {command: x, depends_on: first}",
     "j.yaml:3: unknown key 'depends_on'; did you mean 'after'?"),
    ("j.yaml", "- {command: x, stderr: /dev/stdout}", "j.yaml:3: stderr: that is Weft's own stream"),
    ("j.sh", "#!/bin/sh\ntouch ran\ncd scratch\nrm *\n", "j.sh:3: this line of a script would not affect"),
], ids=["cycle", "parent", "name", "key", "stream", "script"])
def test_a_bad_file_is_refused_before_anything_runs(weft, file, text, message):
    weft.write(file, "tasks:\n- {name: first, command: touch ran}\n" + text if file == "j.yaml" else text)
    assert message in weft("run", file, status=2).stderr
    assert [path.name for path in weft.folder.iterdir()] == [file]


def test_help_may_come_first(weft):
    assert weft("help", "logs").stdout == weft("logs", "--help").stdout


@pytest.mark.parametrize("command", [
    ["printf", "[%s]", "{.}", "{/}", "{//}", "{/.}", "{{/}}"],
    "printf [%s] {.} '{/}' \"{//}\" {/.} {{/}} | cat",
    ["sh", "-c", "printf [%s] {.} {/} {//} {/.} {{/}}"]], ids=["list", "text", "sh"])
def test_the_parts_of_a_path_are_written_as_for_gnu_parallel(weft, command):
    weft.write("job.json", {"tasks": [{"each": ["in.d/a $b;.fq.gz", "plain", "/x.d/y"], "command": command}]})
    weft("run", "--out", "out", "job.json")
    assert weft("logs", "out").stdout == ("[in.d/a $b;.fq][a $b;.fq.gz][in.d][a $b;.fq][{/}]"
                                          "[plain][plain][.][plain][{/}]" "[/x.d/y][y][/x.d][y][{/}]")


def test_a_misspelt_input_fails_its_task_but_a_parent_may_make_one(weft):
    weft.write("job.json", {"tasks": [
        {"name": "maker", "command": "touch made.txt"},
        {"name": "right", "after": "maker", "inputs": ["made.txt", "*.txt"], "command": "true"},
        {"name": "wrong", "after": "maker", "inputs": "maed.txt", "command": "touch ran"},
        {"name": "pattern", "after": "maker", "inputs": "*.text", "command": "touch ran"}]})
    summary = weft("run", "--out", "out", "job.json", status=1).stdout
    assert "maed.txt, but there is no such file" in summary and not (weft.folder / "ran").exists()
    assert list(invariants.check(weft.folder / "out").tasks.state) == ["done", "done", "failed", "failed"]


@pytest.mark.parametrize("command", ["run", "simulate"])
def test_a_dry_run_answers_in_json(weft, command):
    weft.write("job.json", {"tasks": [{"name": 'a"', "each": ["x"], "command": "true"}]})
    words = (command, "--out", "out", "--resume", "job.json")
    assert weft.json(*words, "--dry-run") == {
        "would_run": [{"job": "job", "task": 'a"[x]', "reason": "it has not run yet"}]}
    weft(*words)
    assert weft.json(*words, "--dry-run") == {"would_run": []}


def test_the_resume_command_says_that_it_needs_its_input_again(weft):
    summary = weft("run", "--out", "out", "-", input="false\n", status=1).stdout
    assert summary.endswith("weft run --resume --out out -  # with the same input piped in\n")


def test_an_emulation_takes_its_times_from_the_history_as_a_simulation_does(weft):
    weft.write("past.csv", "type,work\nslow,600\n")
    weft.write("job.yaml", "tasks:\n- {name: a, type: slow}")
    weft("run", "--out", "out", "--emulate", 0.0005, "--history", "past.csv", "job.yaml")
    assert invariants.check(weft.folder / "out").attempts.cpu_seconds.item() == pytest.approx(0.3, rel=0.01)


def test_accounting_may_have_any_separator_but_not_padding(weft):
    weft.write("job.yaml", "tasks:\n- name: align")
    weft.write("past.txt", "JobID,JobName,State,Elapsed\n7,align,COMPLETED,00:10:00\n")
    words = ("simulate", "--history", "past.txt", "job.yaml")
    assert weft.json(*words)["makespan"] == pytest.approx(600, rel=0.01)
    weft.write("past.txt", "JobID  JobName  Elapsed\n----- -------- --------\n7        align 00:10:00\n")
    assert "--parsable2" in weft(*words, status=2).stderr


def test_a_simulation_says_how_many_of_its_times_are_guesses(weft):
    weft.write("past.csv", "type,work\nseen,600\n")
    weft.write("job.yaml", "tasks:\n- {type: seen}\n- {work: 5}\n- {type: new, array: 1-3}")
    assert "times of 3 of the tasks are guesses" in weft("simulate", "--history=past.csv", "job.yaml").stderr
    weft.write("past.csv", "type,work\nseen,600\nnew,1\n")
    assert weft("simulate", "--history=past.csv", "job.yaml").stderr == ""
