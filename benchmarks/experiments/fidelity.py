"""The simulator beside real runs of the same graph of `sleep` tasks."""

import random
from argparse import Namespace
from collections.abc import Iterator

from runs import Weft, print_table

LAYERS = 5
TASKS_PER_AGENT = 2


def draw_tasks(agents: int) -> Iterator[dict[str, object]]:
    draw = random.Random(agents)
    width = TASKS_PER_AGENT * agents
    for layer in range(LAYERS):
        for place in range(width):
            work = round(draw.uniform(0.2, 0.8), 3)
            parents = draw.sample(range(width), 2) if layer > 0 else []
            yield {"name": f"t{layer}-{place}", "command": ["sleep", str(work)], "work": work,
                   "after": [f"t{layer - 1}-{parent}" for parent in parents]}


def compare(weft: Weft, options: Namespace) -> None:
    """Simulated makespans beside those of real runs on this host."""
    def rows() -> Iterator[list[object]]:
        for count in options.agents:
            job = weft.write("sleep.json", {"tasks": list(draw_tasks(count))})
            arguments = ["--agents", count, "--cpus", 1, "--region-size", options.region_size, job]
            emulation = ["--emulate", 1] if options.emulate else []
            real = weft.record("run", "--no-history", *emulation, *arguments).makespan
            simulated = weft.simulate(*arguments).makespan
            yield [count, f"{real:.2f}", f"{simulated:.2f}", f"{simulated / real - 1:+.1%}"]

    print_table(["Ranks", "Real, s", "Simulated, s", "Difference"], rows())
