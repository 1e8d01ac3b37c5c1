"""Runs a graph on two worker processes of Parsl, Dask or TaskVine.

Usage: python_peers.py NAME GRAPH.json RUNS
What these learn lasts only while they live, so all the runs share one start. Their times go to times.json.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any
from uuid import uuid4

from workloads import Graph, Task, bag

Run = Callable[[Graph], None]


def run_command(argv: list[str], folder: str, inputs: Sequence[None] = ()) -> None:
    import subprocess  # Parsl sends the function without its module.
    subprocess.run(argv, cwd=folder, check=True)


@contextmanager
def parsl_session() -> Iterator[Run]:
    import parsl
    from parsl.executors import HighThroughputExecutor

    def run(graph: Graph) -> None:
        app = parsl.python_app(run_command)
        futures: list[Any] = []
        for task in graph:
            futures.append(app(task.argv, os.getcwd(), inputs=[futures[parent] for parent in task.parents]))
        for future in futures:
            future.result()

    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2)
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0, initialize_logging=False)):
        yield run


@contextmanager
def dask_session() -> Iterator[Run]:
    from distributed import Client, LocalCluster

    def run(graph: Graph) -> None:
        token = uuid4().hex  # Durations are learnt by what comes before it.
        keys = [(f"{task.stage}-{token}", number) for number, task in enumerate(graph)]
        client.get({key: (run_command, task.argv, os.getcwd(), [keys[parent] for parent in task.parents])
                    for key, task in zip(keys, graph)}, keys)

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client:
            yield run


@contextmanager
def taskvine_session() -> Iterator[Run]:
    from ndcctools import taskvine

    def run(graph: Graph) -> None:
        order = TopologicalSorter({number: task.parents for number, task in enumerate(graph)})
        order.prepare()
        while order.is_active():
            for number in order.get_ready():
                line = shlex.join(graph[number].argv)
                task = taskvine.Task(f"cd {shlex.quote(os.getcwd())} && exec {line}")
                task.set_cores(1)
                task.set_category(graph[number].stage)
                task.set_tag(str(number))
                manager.submit(task)
            if ended := manager.wait(5):
                assert ended.successful()
                order.done(int(ended.tag))

    manager = taskvine.Manager(port=0)
    command = ["vine_worker", "--cores=2", "--single-shot", "127.0.0.1", str(manager.port)]
    with subprocess.Popen(command) as worker:
        try:
            yield run
        finally:
            worker.terminate()


def main(name: str, graph_file: str, runs: str) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # Where their workers are.
    graph = [Task(**task) for task in json.loads(Path(graph_file).read_text())]
    times = []
    with {"parsl": parsl_session, "dask": dask_session, "taskvine": taskvine_session}[name]() as run:
        run(bag(2))  # Workers may start only with the first task.
        for _ in range(int(runs)):
            shutil.rmtree("out")
            os.mkdir("out")
            began = time.perf_counter()
            run(graph)
            times.append(time.perf_counter() - began)
    Path("times.json").write_text(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
