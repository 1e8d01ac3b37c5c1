"""Seeded histories of edits, failures, interrupts and kills, after which a resume must leave the files that
one clean run would. WEFT_SEEDS asks for more of them."""

import contextlib
import os
import random
import signal
import time

import invariants
import pytest
from conftest import until

# A task's result names its version and sums its parents' results. It is cut short first, as a real one is.
COMMAND = ("exec 9> {name}.lock; flock -n 9 || echo {name} >> overlaps; echo {name} >> starts; "
           ": > {name}; sleep {pause}; test ! -e {name}.broken; "
           "echo $(({version} + $(cat /dev/null {parents} | paste -sd+ | sed 's/^$/0/'))) > {name}")


class Pipeline:
    def __init__(self, chance, size=24):
        self.chance = chance
        self.parents = {f"t{task}": [f"t{parent}" for parent in chance.sample(range(task), min(task, 2))]
                        for task in range(size)}
        self.versions = dict.fromkeys(self.parents, 1)
        self.pauses = {name: chance.choice([0, 0.01, 0.05]) for name in self.parents}

    def edit(self):
        """Versions repeat, so an edit may be undone."""
        name = self.chance.choice(list(self.parents)[:8])
        self.versions[name] = 3 - self.versions[name]

    def job(self):
        return {"tasks": [
            {"name": name, "after": parents, "command": COMMAND.format(
                name=name, version=self.versions[name], pause=self.pauses[name], parents=" ".join(parents))}
            for name, parents in self.parents.items()]}

    def results(self):
        results = {}
        for name, parents in self.parents.items():
            results[name] = self.versions[name] + sum(results[parent] for parent in parents)
        return results


def kill_an_agent(weft, chance):
    agent = chance.choice(weft.json("status", "out")["agents"])
    with contextlib.suppress(ProcessLookupError):
        if agent["state"] == "running":
            os.kill(agent["pid"], signal.SIGKILL)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_SEEDS", 2))))
def test_a_resume_gives_the_result_of_a_clean_run(weft, seed):
    chance = random.Random(seed)
    pipeline = Pipeline(chance)

    def resume():
        weft.write("job.json", pipeline.job())
        return weft.start("run", "job.json", "--out=out", "--resume", "--agents", chance.randint(1, 3),
                          "--cpus=2", "--window", chance.choice(["shared", "rma", "message"]))

    mishaps = [lambda: process.send_signal(signal.SIGINT), lambda: process.kill(),
               lambda: kill_an_agent(weft, chance), lambda: weft("cancel", "out", status=None)]
    for mishap in chance.sample(mishaps, len(mishaps)):
        broken = weft.write(f"{chance.choice(list(pipeline.parents))}.broken", "")
        moment = len(weft.lines("starts")) + chance.randint(1, 16)
        process = resume()
        until(lambda: len(weft.lines("starts")) >= moment or process.poll() is not None)
        time.sleep(chance.uniform(0, 0.02))
        mishap()
        output = process.communicate(timeout=120)[0]
        assert process.returncode in (0, 1, 3, -signal.SIGKILL), output
        broken.unlink()
        pipeline.edit()

    resume().finish()
    assert {name: int(weft.lines(name)[0]) for name in pipeline.parents} == pipeline.results()
    assert weft.lines("overlaps") == []
    invariants.check(weft.folder / "out")
    starts = weft.lines("starts")
    resume().finish()
    assert weft.lines("starts") == starts
