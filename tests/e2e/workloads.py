"""Jobs for tests that must catch a run in the middle."""

import random

# Notes its agent and process, then runs until the file `go` exists.
HELD = 'echo "$WEFT_TASK $WEFT_AGENT $$" >> started; until [ -e go ]; do sleep 0.05; done'


def held_job(width, then=20):
    """`width` tasks that wait for the file `go`, and an array that follows them all."""
    return {"tasks": [{"name": "held", "array": f"1-{width}", "command": HELD},
                      {"name": "then", "array": f"1-{then}", "after": ["held"], "command": "true"}]}


def checked_graph(layers=6, width=10, seed=1):
    """A random layered graph whose tasks fail if a parent has not run, or if they have run before."""
    chance = random.Random(seed)
    tasks = []
    for layer in range(layers):
        for place in range(width):
            parents = [f"t{layer - 1}_{other}" for other in chance.sample(range(width), 3)] if layer else []
            checks = "".join(f"test -d {parent}; " for parent in parents)
            name = f"t{layer}_{place}"
            tasks.append({"name": name, "after": parents, "command": f"{checks}mkdir {name}"})
    return {"tasks": tasks}
