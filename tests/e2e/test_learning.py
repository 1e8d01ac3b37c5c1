"""`weft predict`, and what runs learn from their history and from themselves."""

import json
import shutil
import sys

import h5py
import numpy
import pytest

from conftest import ROOT
from manual_pages import follow

RATES = {"fast": 0.5, "slow": 4.5}
TABLE = [["id", "codec", "size", "seconds"]] + [
    [f"r{size}{codec}", codec, str(size), str(size * rate)]
    for size in range(1, 60) for codec, rate in RATES.items()]


def table(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def predict(weft, history, queries="codec,size\nslow,20.5\nfast,40.5\n", *flags, **options):
    return weft("predict", "--history", weft.write("history.csv", history), "--target", "seconds",
                "--ignore", "id", *flags, weft.write("queries.csv", queries), **options)


def attempts(weft, out):
    """Columns of /attempts, in order of start."""
    with h5py.File(weft.folder / out / "run.h5") as run:
        order = numpy.argsort(run["attempts/start"][:], kind="stable")
        return {name: column[:][order] for name, column in run["attempts"].items()}


@pytest.mark.parametrize("flags", [[], ["--exact"]])
def test_a_table_is_predicted(weft, flags):
    printed = predict(weft, table(TABLE), "size,CODEC\n20.5,Slow\n40.5,fast\n", *flags).stdout
    assert [float(line) for line in printed.split()] == pytest.approx([92.25, 20.25], rel=0.03)


@pytest.mark.parametrize("saved", [
    table(TABLE, "\t"),
    table(TABLE, ";", "\r\n").replace(".", ","),
    "\ufeffTimes of May\n\n" + table(TABLE).upper(),
    table(TABLE + [["unfinished", "slow", "3", ""], ["lost", "", "", "NA"]]),
    table(TABLE + [["Total", "", "3540", "8850"]]),
], ids=["tabs", "semicolons", "title", "gaps", "total"])
def test_a_table_as_users_save_it(weft, saved):
    assert predict(weft, saved).stdout == predict(weft, table(TABLE)).stdout


def test_a_last_query_that_is_only_named_total_is_answered(weft):
    queries = "id,codec,size\na,slow,10\nb,slow,20\ntotal,slow,40\n"
    printed = predict(weft, table(TABLE), queries).stdout
    assert [float(line) for line in printed.split()] == pytest.approx([45, 90, 180], rel=0.03)


@pytest.mark.parametrize("history, queries, cause", [
    (table(TABLE).replace("seconds", "time"), "size\n1\n", "no column is headed 'seconds'"),
    (table(TABLE[:2] + [["x", "slow", "1", "long"]]), "size\n1\n", ".csv:3: 'long' in column 'seconds'"),
    (table(TABLE[:2] + [["x", "slow", '"1,200"', "3"]]), "size\n1\n", ".csv:3: '1,200' in column 'size'"),
    (table(TABLE[:1]), "size\n1\n", "no row has a value"),
    (table(TABLE), "colour\nred\n", "no heading matches"),
], ids=["target", "word", "thousands", "empty", "unrelated"])
def test_a_bad_table_names_its_cause(weft, history, queries, cause):
    assert cause in predict(weft, history, queries, status=2).stderr


def test_what_is_left_out_is_named(weft):
    warnings = predict(weft, table(TABLE), "size\nabout 3\n").stderr
    assert "has no column 'codec'" in warnings and "queries.csv:2: 'about 3'" in warnings


def test_a_log_is_replayed_from_what_had_ended(weft):
    jobs = [(3, 0, 50, 1), (4, 10, 700, 2), (7, 100, 50, 1), (8, 5000, 50, 1), (9, 5001, 700, 2)]
    log = "; Version: 2.2\n" + "".join(
        f"{number} {submit} 0 {seconds} 1 -1 -1 1 900 -1 1 {user} -1 -1 -1 -1 -1 -1\n"
        for number, submit, seconds, user in jobs)
    printed = weft("predict", "--replay", weft.write("a.swf", log)).stdout
    lines = [line.split("\t") for line in printed.splitlines()]
    assert [int(number) for number, _ in lines] == [3, 4, 7, 8, 9]
    assert [float(seconds) for _, seconds in lines] == pytest.approx([900, 900, 50, 50, 700], rel=0.05)


def pipeline(weft):
    """The long task comes last in the file."""
    tasks = [{"name": f"short{number}", "command": ["sleep", "0.03"]} for number in range(4)]
    return weft.write("pipeline.json", {"tasks": tasks + [{"name": "long", "command": ["sleep", "1"]}]})


@pytest.mark.parametrize("source", [[], ["--history", "first"]], ids=["own folder", "run folder"])
def test_the_second_run_starts_with_its_longest_task(weft, source):
    weft("run", pipeline(weft), "--cpus", 1, "--out", "first", *(["--no-history"] if source else []))
    weft("run", pipeline(weft), "--cpus", 1, "--out", "second", *source)
    assert attempts(weft, "first")["task"][0] != 4
    second = attempts(weft, "second")
    assert second["task"][0] == 4 and second["predicted"][0] >= 0.9


@pytest.mark.parametrize("history", [
    "type,work,size\n" + "".join(f"crunch,{size * 10},{size}\n" for size in range(1, 30)),
    "JobID|JobName|State|Elapsed\n1|small|COMPLETED|00:00:20\n2|large|COMPLETED|00:03:20\n",
], ids=["table", "sacct"])
def test_a_simulation_learns_from_a_file(weft, history):
    tasks = [{"name": name, "type": "crunch", "actual": size * 10, "meta": {"size": size}}
             for name, size in (("small", 2), ("large", 20))]
    weft("simulate", weft.write("job.json", {"tasks": tasks}), "--history", weft.write("past.txt", history),
         "--out", "out")
    assert list(attempts(weft, "out")["predicted"]) == pytest.approx([200, 20], rel=0.1)


def test_a_long_array_gets_better_while_it_runs(weft):
    sizes = [1 + number * 7 % 10 for number in range(200)] + [30]
    tasks = [{"name": f"t{at}", "type": "crunch", "actual": size ** 2, "meta": {"size": size}}
             for at, size in enumerate(sizes)]
    summary = weft.json("simulate", weft.write("job.json", {"tasks": tasks}), "--agents", 8, "--out", "out")
    assert summary["makespan"] < 1.25 * sum(size ** 2 for size in sizes) / 8  # In file order: 1.7 times.
    late = {name: column[100:] for name, column in attempts(weft, "out").items()}
    assert numpy.median(abs(late["predicted"] / (late["end"] - late["start"]) - 1)) < 0.1


def test_undeclared_memory_is_admitted_by_what_its_kind_has_used(weft):
    command = [sys.executable, "-c", "import time; held = b'x' * (150 << 20); time.sleep(0.1)"]
    weft("run", "--out", "first", "--", *command)
    weft("run", "--out", "second", "--cpus", 3, "--memory", "256M", "--array", "1-3", "--", *command, "{}")
    second = attempts(weft, "second")
    assert all(second["memory"] >= 150 << 20)
    assert all(second["start"][1:] >= second["end"][:-1])


def test_the_history_holds_no_text_and_its_faults_stop_no_run(weft):
    task = {"name": "a", "command": "true hunter2", "env": {"KEY": "swordfish"}}
    job = weft.write("job.json", {"tasks": [task]})
    weft("run", job)
    [stored] = (weft.folder / "state").rglob("*.history")
    assert not any(secret in stored.read_bytes() for secret in (b"hunter2", b"swordfish", b"true"))
    stored.write_bytes(stored.read_bytes()[:-3])
    weft("run", job)
    assert "not added to the history" in weft("run", job, "--history", job / "below").stderr
    assert "without a history" in weft("run", job, "--history", "missing.csv").stderr


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_the_video_example_learns(weft):
    follow(ROOT / "docs" / "prediction.md", "ffmpeg", weft, [], weft.env)
    first, second = attempts(weft, "first"), attempts(weft, "second")
    took = dict(zip(first["task"], first["end"] - first["start"]))
    assert second["predicted"][0] < max(took.values())
    assert numpy.corrcoef(second["predicted"], [took[task] for task in second["task"]])[0, 1] > 0.5
    for job in json.loads((weft.folder / "video" / "requests.json").read_text())["jobs"]:
        assert (weft.folder / "video" / "out" / f"{job['name']}.mkv").stat().st_size > 0
