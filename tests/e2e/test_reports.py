"""run.h5, `weft report` and `weft scale`."""

import csv
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

import invariants

DOCS = Path(__file__).resolve().parents[2] / "docs"
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
AWKWARD = ["</script><img src=x onerror=document.body.remove()>", '=1+1,"x"', "@sum", "é\\ü"]


def simulate(weft, out, tasks, *options, **terms):
    job = weft.write(f"{out}.json", {"tasks": tasks, **terms})
    weft("simulate", "--out", out, "--no-history", *options, job)
    return invariants.check(weft.folder / out)


def bag(count, work=1):
    return [{"name": "bag", "array": f"1-{count}", "work": work}]


def chain(count):
    return [{"name": f"t{n}", "work": 2, "after": [f"t{n - 1}"] if n else []} for n in range(count)]


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.S)[1])


def rendered(page, then=""):
    """The page as Chromium draws it, less its scripts. `then` is run after the timeline has been drawn."""
    copy = page.with_name("driven.html")
    copy.write_text(page.read_text() + f"<script>setTimeout(() => {{ {then} }}, 500)</script>")
    document = subprocess.run(
        [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
         "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent / 'profile'}",
         "--virtual-time-budget=2000", "--dump-dom", copy.as_uri()],
        capture_output=True, text=True, timeout=120, check=True).stdout
    document = re.sub(r"<script.*?</script>", "", document, flags=re.S)
    assert "data-ready-ms" in document, "the page's script did not come to its end"
    assert not re.search("NaN|undefined|Infinity", document)
    return document


def test_the_manual_names_every_dataset(weft):
    weft("run", "--out", "run", "--array", "1-3", "--", "echo", "{}")
    manual = (DOCS / "run-folder.md").read_text()
    with h5py.File(weft.folder / "run/run.h5") as file:
        assert (file.attrs["mode"], file.attrs["policy"]) == ("run", "adaptive")
        assert file["attempts/end"].attrs["unit"] == "s"
        assert list(file["superseded"]) == list(file["attempts"])
        for table in set(file) - {"superseded"}:
            section = manual.split(f"### /{table}\n")[1].split("\n#")[0]
            assert [column for column in file[table] if f"`{column}`" not in section] == []


@pytest.mark.skipif(not shutil.which("h5dump"), reason="h5dump is not installed")
def test_h5dump_reads_the_file(weft):
    simulate(weft, "run", chain(2))
    dump = subprocess.run(["h5dump", weft.folder / "run/run.h5"], capture_output=True, text=True, check=True)
    assert '"t0", "t1"' in dump.stdout and "done, done" in dump.stdout


def test_tables_of_several_chunks_and_one_very_long_name(weft):
    run = simulate(weft, "run", bag(70000) + [{"name": "n" * 3000, "work": 1}], "--agents", 300)
    assert list(run.tasks["name"][[0, 32768, 70000]]) == ["bag[1]", "bag[32769]", "n" * 3000]
    assert list(run.tasks["item"][:70000]) == [str(n) for n in range(1, 70001)]
    assert np.allclose(run.attempts.end - run.attempts.start, 1)
    assert (run.threads.agent.to_numpy()[run.attempts.thread] == run.attempts.agent).all()

    weft("report", "run", "--csv")
    with open(weft.folder / "run/csv/tasks.csv") as file:
        assert [row["name"] for row in csv.DictReader(file)] == list(run.tasks["name"])
    timeline = data_of(weft.folder / "run/report.html")["details"]["timeline"]
    assert len(timeline["heat"]) == 150 and timeline["heat"][0][4000] == "z"
    if CHROMIUM:
        assert "the shade shows how busy" in rendered(weft.folder / "run/report.html")


def test_the_checker_notices_broken_runs(weft):
    simulate(weft, "run", chain(3), deadline=100)
    for table, column, value, fault in [
            ("attempts", "start", 0.0, "before its parent"), ("attempts", "task", 0, "exactly one success"),
            ("attempts", "cpus", 2.0, "overdrawn"), ("jobs", "deadline", 1.0, "called on time"),
            ("agents", "reward", 1.0, "more was paid"), ("edges", "child", 9, "names no row")]:
        run = invariants.read_run(weft.folder / "run")
        run[table][column] = value
        assert fault in "".join(invariants.faults(run))


@pytest.mark.parametrize("tasks, options, cause", [
    (chain(5), ["--agents", 4], "running"),
    (bag(40), ["--agents", 2], "tokens"),
    ([{**bag(20)[0], "type": "b"}], ["--cluster", "two.yaml"], "imbalance"),
    ([{"name": "a", "type": "a", "work": 1},
      {"name": "b", "type": "b", "work": 1, "after": [{"task": "a", "transfer": 9}]}],
     ["--cluster", "two.yaml"], "overhead")])
def test_the_report_finds_what_limited_a_run(weft, tasks, options, cause):
    weft.write("two.yaml", "agents: [{speed: {a: 1}, count: 3}, {speed: {b: 1}}]")
    run = simulate(weft, "run", tasks, *options)
    weft("report", "run")
    shares = data_of(weft.folder / "run/report.html")["runs"][0]["limits"]["shares"]
    assert max(shares, key=shares.get) == cause
    assert sum(shares.values()) == pytest.approx(run.attempts.end.max())


@needs_chromium
def test_the_page_answers_compares_and_zooms(weft):
    simulate(weft, "wide", bag(40), "--agents", 2, deadline=15)
    simulate(weft, "long", chain(5), "--agents", 4, deadline=100)
    weft("report", "wide", "long")
    page = rendered(weft.folder / "wide/report.html", then="""
        const canvas = document.getElementById('timeline');
        for (let n = 0; n < 4; n++) canvas.dispatchEvent(new WheelEvent('wheel', {deltaY: -1}));""")
    for words in ["No: 5 s late", ">Tokens<", "could save 50%", "Runs compared", "<td>long</td>"]:
        assert words in page
    assert float(re.search(r'data-span="(.*?)"', page)[1]) == pytest.approx(20 / np.e, rel=0.01)


def test_names_stay_text_in_the_page_the_trace_and_a_spreadsheet(weft):
    tasks = [{"name": name, "command": "echo '<b>why</b>' >&2; exit 7",
              "env": {"KEY": "hush-hush"}} for name in AWKWARD]
    weft("run", "--out", "run", weft.write("job.json", {"tasks": tasks}), status=1)
    (weft.folder / "run/run.h5").unlink()
    weft("report", "run", "--trace", "--csv")
    assert list(invariants.check(weft.folder / "run").tasks["name"]) == AWKWARD

    events = json.loads((weft.folder / "run/trace.json").read_text())["traceEvents"]
    assert sorted(event["name"] for event in events if event["ph"] == "X") == sorted(AWKWARD)
    with open(weft.folder / "run/csv/tasks.csv") as file:
        cells = [row["name"] for row in csv.DictReader(file)]
    assert cells == [AWKWARD[0], "'" + AWKWARD[1], "'@sum", AWKWARD[3]]
    assert "hush-hush" not in (weft.folder / "run/report.html").read_text()
    if CHROMIUM:
        page = rendered(weft.folder / "run/report.html")
        assert "<img" not in page and "4 tasks failed" in page and "&lt;b&gt;why" in page
        assert all(html.escape(name, quote=False) in page for name in AWKWARD)


def read_study(folder):
    with h5py.File(folder / "scale.h5") as file:
        return {name: list(data.asstr()[:] if name == "mode" else data[:]) for name, data in file.items()}


def test_no_variable_reaches_the_records_or_the_report(weft):
    weft.env["INHERITED"] = "inherited-secret"
    job = weft.write("job.json", {"defaults": {"env": {"TOKEN": "stated-secret"}}, "tasks": [
        {"name": "typed", "command": "$INHERITED x 2>/dev/null"},
        {"name": "traced", "command": "set -x; false $TOKEN"}]})
    weft("run", "--out", "run", job, status=1)
    weft("report", "--csv", "run")
    page = weft.folder / "run/report.html"
    assert data_of(page)["details"]["failures"][1][2] == ["+ false $TOKEN"]
    assert "secret" not in page.read_text() + (weft.folder / "run/csv/tasks.csv").read_text()


def test_long_error_lines_are_cut_between_characters(weft):
    weft.write("short", "x" + "é" * 300)
    weft.write("long", "é" * 5000 + "x")
    weft("run", "--out", "run", weft.write("list", "cat short >&2; false\ncat long >&2; false\n"), status=1)
    weft("report", "run")
    short, long = (lines for _, _, lines in data_of(weft.folder / "run/report.html")["details"]["failures"])
    assert short == ["x" + "é" * 199 + "..."] and long == ["é" * 200 + "..."]


def test_strong_scaling(weft):
    job = weft.write("job.json", {"tasks": bag(16)})
    weft("scale", "--agents", "32,2,8", "--repeat", 2, "--out", "study", job)
    study = read_study(weft.folder / "study")
    assert study["agents"] == [2, 2, 8, 8, 32, 32] and study["seed"] == study["repeat"] == [1, 2] * 3
    assert study["makespan"] == pytest.approx([8, 8, 2, 2, 1, 1], rel=0.02)
    assert study["efficiency"] == pytest.approx([1, 1, 1, 1, 0.5, 0.5], rel=0.02)
    assert "exists already" in weft("scale", "--agents", "2", "--out", "study", job, status=2).stderr
    if CHROMIUM:
        assert "50% efficient on 32 agents" in rendered(weft.folder / "study/report.html")


def test_weak_scaling(weft):
    job = weft.write("job.json", {"tasks": bag(8)})
    assert "no multiple" in weft("scale", "--agents", "2,3", "--weak", "--out", "study", job, status=2).stderr
    weft("scale", "--agents", "2,8", "--weak", "--out", "study", job)
    study = read_study(weft.folder / "study")
    assert study["tasks"] == [8, 32] and study["efficiency"] == pytest.approx([1, 1], rel=0.02)


def test_real_scaling_leaves_the_history_alone(weft):
    job = weft.write("list", "true\nid\n")
    weft("scale", "--agents", "1,2", "--mode", "run", "--cpus", 1, "--out", "study", job)
    study = read_study(weft.folder / "study")
    assert [study[key] for key in ("mode", "cpus", "hosts", "tasks")] == [["run"] * 2, [1, 2], [1, 1], [2, 2]]
    assert not (weft.folder / "state").exists()


def test_an_emulated_study_counts_the_whole_start_up(weft):
    job = weft.write("job.json", {"tasks": bag(1, 0)})
    weft("scale", "--agents", "1", "--mode", "emulate", "--out", "study", job)
    startup = weft.json("status", "study/agents-1.1")["startup"]
    assert read_study(weft.folder / "study")["startup"] == [startup]


def test_a_study_as_slurm_jobs(weft):
    slurm = DOCS.parent / "slurm"
    script = '"$0" 1,2 "my study" list --weak && while squeue -h | grep -q .; do sleep 0.2; done'
    weft.write("list", "true\nid\n")
    result = subprocess.run([slurm / "local-cluster.sh", "bash", "-c", script, slurm / "scaling-study.sh"],
                            cwd=weft.folder, env=weft.env, capture_output=True, text=True, timeout=300)
    if result.returncode == 77:
        pytest.skip(f"Slurm cannot start here: {result.stderr}")
    assert result.returncode == 0, result.stderr
    study = read_study(weft.folder / "my study")
    assert (study["hosts"], study["tasks"]) == ([1, 2], [2, 4])
