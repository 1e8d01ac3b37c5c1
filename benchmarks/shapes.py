"""Inputs of any size, in every format, as lines of text."""

import json
import random
from collections.abc import Callable, Iterable, Iterator

PARENTS = 3
LAYER = 1000
TYPES = 1000

Lines = Callable[[int], Iterator[str]]


def graph(tasks: int, is_layered: bool) -> Iterator[tuple[int, list[int]]]:
    """Each task's parents are in the layer before it, or anywhere before it."""
    chance = random.Random(1)
    for task in range(tasks):
        start = task // LAYER * LAYER
        earlier = range(start - LAYER, start) if is_layered else range(task)
        yield task, chance.sample(earlier, PARENTS) if task >= LAYER else []


def fixed(text: str) -> Lines:
    """SIZE in the text stands for the size."""
    return lambda size: iter([text.replace("SIZE", str(size))])


def json_list(before: str, values: Iterable[object], after: str) -> Iterator[str]:
    yield before + "[\n"
    yield from (("," if at else "") + json.dumps(value) + "\n" for at, value in enumerate(values))
    yield "]" + after


def tasks_of(values: Iterable[object]) -> Iterator[str]:
    return json_list('{"tasks": ', values, "}\n")


def chain(size: int) -> Iterator[str]:
    yield "tasks:\n- {name: t0, command: 'true'}\n"
    yield from (f"- name: t{at}\n  command: gzip part{at}\n  after: [t{at - 1}]\n" for at in range(1, size))


def fan_in(size: int) -> Iterator[str]:
    yield '{"tasks": [\n'
    yield from (f'{{"name": "t{at}", "work": {1 + at % 97}}},\n' for at in range(size))
    yield from json_list('{"name": "last", "after": ', (f"t{at}" for at in range(size)), "}]}\n")


def fan_out(size: int) -> Iterator[str]:
    return tasks_of({"name": f"t{at}", "work": 1 + at % 97, "after": ["t0"] if at else []}
                    for at in range(size))


def ladder(size: int) -> Iterator[str]:
    """A chain with a leaf on every link, and priorities."""
    return tasks_of({"name": f"t{at}", "work": 1, "priority": at % 100,
                     "after": [f"t{(at - 1) // 2 * 2}"] if at else []} for at in range(size))


def jobs_of(size: int, terms: Callable[[int], dict[str, object]]) -> Iterator[str]:
    jobs = (dict(terms(at), tasks=[{"name": "only", "work": 1 + at % 7}]) for at in range(size))
    return json_list('{"jobs": ', jobs, "}\n")


def jobs_at_once(size: int) -> Iterator[str]:
    return jobs_of(size, lambda at: {})


def jobs_in_overload(size: int) -> Iterator[str]:
    return jobs_of(size, lambda at: {"arrival": at / 8, "deadline": 10 + at % 50 * size / 1000,
                                     "on_miss": "cancel", "reward": at % 11})


def typed(size: int) -> Iterator[str]:
    return tasks_of({"name": f"t{at}", "type": f"k{at % TYPES}", "actual": 1 + at % 97} for at in range(size))


def all_types(size: int) -> Iterator[str]:
    return tasks_of({"name": f"t{at}", "type": f"k{at}", "actual": 1 + at % 97} for at in range(size))


def speeds_by_type(_: int) -> Iterator[str]:
    chance = random.Random(1)
    agents = ({"cpus": 2, "speed": {f"k{kind}": chance.uniform(0.5, 1.5) for kind in range(TYPES)}}
              for _ in range(8))
    return json_list('{"agents": ', agents, "}\n")


def token_shapes(size: int) -> Iterator[str]:
    return tasks_of({"name": f"t{at}", "work": 1 + at % 97, "cpus": (1 + at % 25) / 4,
                     "memory": f"{1 + at // 25 % 40 * 200}M"} for at in range(size))


def unlike_agents(size: int) -> Iterator[str]:
    agents = ({"memory": f"{1024 + at}M", "speed": 1 + at % 9 / 8} for at in range(size))
    return json_list('{"agents": ', agents, "}\n")


def long_names(size: int) -> Iterator[str]:
    """Alike but for their ends."""
    stem = "n" * 2000
    return tasks_of({"name": f"{stem}{at}", "after": [f"{stem}{at // 2}"] if at else []}
                    for at in range(size))


def commands(size: int) -> Iterator[str]:
    yield from (f"/bin/true part{at} --level {at % 9}\n" for at in range(size))


def commands_reversed(size: int) -> Iterator[str]:
    yield from (f"/bin/true part{at} --level {at % 9}\n" for at in range(size, 0, -1))


def sheet(size: int) -> Iterator[str]:
    yield "sample,reads,group\n"
    yield from (f"s{at},reads/{at}.fq,g{at % 7}\n" for at in range(size))


def dag(size: int, is_layered: bool = False) -> Iterator[str]:
    yield from (f"TASK t{task} /bin/true\n" for task in range(size))
    for task, parents in graph(size, is_layered):
        yield from (f"EDGE t{parent} t{task}\n" for parent in parents)


def stg(size: int) -> Iterator[str]:
    yield f"{size}\n0 0 0\n"
    for task, parents in graph(size, True):
        numbers = [parent + 1 for parent in parents] or [0]
        yield f"{task + 1} {1 + task % 9} {len(numbers)} {' '.join(map(str, numbers))}\n"
    yield f"{size + 1} 0 1 {size}\n"


def wfformat(size: int) -> Iterator[str]:
    tasks = ({"name": f"step_ID{task}", "runtime": 1 + task % 9,
              "parents": [f"step_ID{one}" for one in parents]} for task, parents in graph(size, True))
    return json_list('{"name": "flow", "schemaVersion": "1.3", "workflow": {"tasks": ', tasks, "}}\n")


def swf(size: int) -> Iterator[str]:
    chance = random.Random(1)
    for at in range(size):
        user, cpus = chance.randrange(200), 1 << chance.randrange(6)
        seconds = int((20 + 3 * user) * chance.uniform(0.5, 1.5))
        yield f"{at + 1} {30 * at} 0 {seconds} {cpus} -1 -1 {cpus} 3600 -1 1 "
        yield f"{user} {user % 9} {user % 31} 1 -1 -1 -1\n"


def history_table(size: int) -> Iterator[str]:
    chance = random.Random(1)
    yield "type,work,reads,reference\n"
    for at in range(size):
        reads = chance.randrange(1000, 100_000)
        yield f"k{at % 5},{reads * (1 + at % 5) / 1000},{reads},r{at % 13}\n"


def described(size: int) -> Iterator[str]:
    return tasks_of({"name": f"t{at}", "type": f"k{at % 5}",
                     "meta": {"reads": 1000 + at, "reference": f"r{at % 13}"}} for at in range(size))


def accounting(size: int) -> Iterator[str]:
    yield "JobID|JobName|State|Elapsed|MaxRSS|ReqCPUS\n"
    for at in range(size):
        yield f"{at + 1}|k{at % TYPES}|COMPLETED|00:{at % 60:02}:10|{100 + at % 900}M|1\n"
