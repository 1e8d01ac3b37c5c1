#!/usr/bin/env python3
"""Times every command, format, policy and window on inputs of many shapes, and on a tenth of each.

Ten times the input may cost at most twelve times the CPU time and the memory. A row past that is marked.
"""

import argparse
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import shapes
from costs import WEFT, Cost, least, measure, write
from shapes import Lines, fixed

BOUND = 12
# Failed tasks and missed deadlines are part of some shapes.
EXPECTED_STATUSES = (0, 1, 4)
TIMEOUT_STATUSES = (124, -9)


@dataclass(frozen=True)
class Case:
    """The commands are shell text, run in order in one folder. $JOB is the first file, and $SIZE the size."""
    title: str
    size: int
    files: dict[str, Lines]
    commands: list[str]
    full_factor: int = 10


CHECK = "weft check $JOB"
EMULATE = "weft run $JOB --emulate 0 --cpus 8 --out run"
RUN = "weft run $JOB --cpus 2 --out run"
SIMULATE = "weft simulate $JOB --agents 4 --cpus 4"
AFTERWARDS = ["weft status run", "weft report run", f"{EMULATE} --resume"]
RULES = ["", " --admission edf", " --policy meta", " --policy fifo-llf", " --policy reserve --deadline 9999h"]
POLICIES = [SIMULATE + rule for rule in RULES]
ALL = [CHECK, EMULATE, *AFTERWARDS, *POLICIES]
READ = ["weft status run", "weft logs run", "weft logs run --failed", "weft report run"]
STAY = "weft run --stay --emulate 1 --out live & until weft status live; do sleep 0.05; done"

SHEET_JOB = """tasks:
- {name: trim, command: 'trim {reads}', stdout: 'trimmed/{}.fq', each: {table: sheet.csv, key: sample}}
- {name: map, command: 'map trimmed/{}.fq', after_each: trim}
- {name: sort, command: 'sort mapped/{}', after: map, each: {table: sheet.csv, key: sample}}
- {name: merge, command: merge, after_any: sort}
"""
FAILURES = """tasks:
- {name: bad, command: [ls, 'missing{}'], array: 1-SIZE}
- {name: skipped, command: [/bin/true], after_each: bad}
- {name: tally, command: 'wc -l $WEFT_PARENTS', after_any: [bad, skipped]}
"""


def array_of(keys: str) -> dict[str, Lines]:
    return {"array.yaml": fixed(f"tasks:\n- {{name: map, array: 1-SIZE, {keys}}}\n")}


def one_task(keys: str) -> dict[str, Lines]:
    return {"one.yaml": fixed(f"tasks:\n- {{name: one, {keys}}}\n")}


CASES = [
    Case("A chain, in YAML", 100_000, {"chain.yaml": shapes.chain}, [*ALL, "weft check --dot $JOB"]),
    Case("Parents of one task, in JSON", 100_000, {"in.json": shapes.fan_in},
         [*ALL, "weft status run --why last"]),
    Case("Children of one task", 100_000, {"out.json": shapes.fan_out}, [EMULATE, *POLICIES]),
    Case("A chain with leaves and priorities", 50_000, {"ladder.json": shapes.ladder}, [EMULATE, *POLICIES]),
    Case("One-task jobs", 20_000, {"jobs.json": shapes.jobs_at_once}, ALL, 5),
    Case("One-task jobs in overload", 20_000, {"jobs.json": shapes.jobs_in_overload}, POLICIES, 5),
    Case("An array", 1_000_000, array_of("command: 'gzip part{}'"),
         [CHECK, f"{EMULATE} --dry-run", EMULATE, *AFTERWARDS, "weft wait run", "weft logs run"]),
    Case("An array, on two ranks", 100_000, array_of("work: 1"),
         [f"weft run $JOB --emulate 0 --agents 2 --window {kind}" for kind in ("shared", "rma", "message")]
         + ["weft run $JOB --emulate 0 --agents 2 --policy reserve --deadline 9h"]),
    Case("A random graph, as a DAG file", 100_000, {"graph.dag": shapes.dag},
         [*ALL, f"{EMULATE} --resume --rerun 't1*'", "weft report run --trace --csv",
          f"{SIMULATE} --kill 1@10s", "weft scale $JOB --agents 2,128 --out study"]),
    Case("A random graph, on two ranks", 20_000, {"graph.dag": shapes.dag},
         [f"weft run $JOB --emulate 0 --agents 2 --{option}" for option in
          ("window shared", "window rma", "window message", "policy meta", "policy fifo-llf")]),
    Case("A thousand types", 20_000, {"typed.json": shapes.typed, "speeds.json": shapes.speeds_by_type},
         [SIMULATE, *("weft simulate $JOB --cluster speeds.json" + rule for rule in RULES)], 5),
    Case("A type for each task", 20_000, {"types.json": shapes.all_types},
         [SIMULATE, EMULATE, *AFTERWARDS], 5),
    Case("A thousand sizes of task", 20_000, {"sizes.json": shapes.token_shapes},
         ["weft simulate $JOB --agents 4 --cpus 16 --memory 32G" + rule for rule in RULES], 5),
    Case("Unlike agents, with a task each", 2000,
         {**array_of("work: 10"), "cluster.json": shapes.unlike_agents},
         ["weft simulate $JOB --cluster cluster.json --out run", "weft status run", "weft report run"]),
    Case("CPUs of one agent, with ten tasks each", 2000, array_of("work: 10"),
         ["weft simulate $JOB --copies 10 --cpus $SIZE" + rule for rule in RULES], 2),
    Case("Names of 2 kB", 10_000, {"names.json": shapes.long_names}, [CHECK, EMULATE, *AFTERWARDS]),
    Case("A command list", 100_000, {"list.txt": shapes.commands, "moved/list.txt": shapes.commands_reversed},
         [CHECK, EMULATE, "weft run moved/list.txt --emulate 0 --out run --resume"]),
    Case("Rows of a sheet, through three steps", 30_000,
         {"sheet.yaml": fixed(SHEET_JOB), "sheet.csv": shapes.sheet},
         [CHECK, EMULATE, *AFTERWARDS, SIMULATE]),
    Case("WfFormat", 100_000, {"flow.json": shapes.wfformat}, [CHECK]),
    Case("Standard Task Graph", 100_000, {"graph.stg": shapes.stg}, [CHECK]),
    Case("A batch log", 20_000, {"log.swf": shapes.swf},
         [CHECK, "weft simulate $JOB --cpus 128", "weft predict --replay $JOB"]),
    Case("A history table", 50_000, {"job.json": shapes.described, "past.csv": shapes.history_table},
         [f"{SIMULATE} --history past.csv", "weft predict --history past.csv --target work past.csv"]),
    Case("Slurm's accounting", 50_000, {"typed.json": shapes.typed, "past.txt": shapes.accounting},
         [f"{SIMULATE} --history past.txt --out run", f"{SIMULATE} --history run"]),
    Case("Generated inputs", 100_000, {},
         ["weft generate graph --tasks $SIZE", "weft generate graph --shape random --tasks $SIZE",
          "weft generate stream --duration ${SIZE}s",
          "weft generate cluster --variant 4 --agents $((SIZE / 10))"]),
    Case("Real processes", 2000, {"list.txt": shapes.commands}, [RUN, *READ, f"{RUN} --resume --rerun '*'"]),
    Case("Failures, and `after_any` on them", 2000, {"bad.yaml": fixed(FAILURES)},
         [RUN, *READ, f"{RUN} --resume"]),
    Case("Retries of one task", 1000, one_task("command: [ls, missing], retries: SIZE"),
         [RUN, *READ, "weft logs run --attempts"]),
    Case("Tasks that print 100 kB", 500, array_of("command: [head, -c, '100000', /dev/zero]"), [RUN, *READ]),
    Case("Megabytes from one task", 200, one_task("command: [head, -c, SIZEM, /dev/zero]"),
         [RUN, "weft logs run"]),
    Case("Resumes of one folder", 50, one_task("command: [ls, missing]"),
         [f"for n in $(seq $SIZE); do {RUN} --resume; done", f"{RUN} --resume", *READ], 4),
    Case("Runs that share a history folder", 50, one_task("command: [sleep, '0.03']"),
         ["for n in $(seq $SIZE); do weft run $JOB; done"], 4),
    Case("Jobs in one `submit`, then `cancel`", 20_000, {"jobs.json": shapes.jobs_at_once},
         [f"{STAY}; weft submit live $JOB && weft cancel live jobs-$SIZE; weft cancel live; wait"], 5),
    Case("Calls of `submit`", 200, one_task("work: 1h"),
         [f"{STAY}; for n in $(seq $SIZE); do weft submit live $JOB; done; weft cancel live; wait"]),
]


def run_case(case: Case, size: int, patience: int) -> list[Cost]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for file, lines in case.files.items():
            (folder / file).parent.mkdir(exist_ok=True)
            write(folder / file, lines(size))
        setting = ["env", f"JOB={next(iter(case.files), '')}", f"SIZE={size}", f"XDG_STATE_HOME={folder}"]
        shell = [*setting, "timeout", "-k", "2", str(patience), "bash", "-c"]
        return [measure([*shell, command], folder, quiet=True) for command in case.commands]


def describe(small: Cost, large: Cost) -> str:
    for cost in (small, large):
        if cost.status not in EXPECTED_STATUSES:
            cause = "out of time" if cost.status in TIMEOUT_STATUSES else f"status {cost.status}"
            return f"| | | | | **{cause}** |"
    time, memory = large.cpu / small.cpu, large.mebibytes / small.mebibytes
    verdict = "**over**" if max(time, memory) > BOUND else ""
    return f"| {large.cpu:.2f} | {large.mebibytes:.0f} | {time:.1f} | {memory:.1f} | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=WEFT)
    parser.add_argument("--full", action="store_true", help="a million tasks, an array of ten million, ...")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the shapes' titles")
    parser.add_argument("--repeat", type=int, default=1, help="take the least of this many runs")
    parser.add_argument("--patience", type=int, default=300, metavar="SECONDS", help="for each command")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.weft.resolve().parent}:{os.environ['PATH']}"
    print("| Shape | Size | Command | CPU s | MiB | CPU, against a tenth | Memory, against a tenth | |")
    print("|---|--:|---|--:|--:|--:|--:|---|")
    for case in (case for case in CASES if re.search(options.only, case.title)):
        size = case.size * (case.full_factor if options.full else 1)
        small, large = (zip(*(run_case(case, each, options.patience) for _ in range(options.repeat)))
                        for each in (size // 10, size))
        for at, (command, few, many) in enumerate(zip(case.commands, small, large)):
            shape = f"{case.title} | {size:,}" if at == 0 else "|"
            shown = command.replace(STAY, "run --stay").replace("weft ", "").replace(" $JOB", "")
            print(f"| {shape} | `{shown}` {describe(least(list(few)), least(list(many)))}", flush=True)


if __name__ == "__main__":
    main()
