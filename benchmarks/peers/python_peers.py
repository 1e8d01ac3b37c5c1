"""Runs a graph on two worker processes of Parsl, Dask or TaskVine. Usage: python_peers.py NAME GRAPH.json"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

Graph = list[tuple[list[str], list[int]]]


def run_command(argv: list[str], folder: str, inputs: Sequence[None] = ()) -> None:
    import subprocess  # Parsl sends the function without its module.
    subprocess.run(argv, cwd=folder, check=True)


def run_parsl(graph: Graph) -> None:
    import parsl
    from parsl.executors import HighThroughputExecutor

    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2)
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0, initialize_logging=False)):
        app = parsl.python_app(run_command)
        futures: list[Any] = []
        for argv, parents in graph:
            futures.append(app(argv, os.getcwd(), inputs=[futures[parent] for parent in parents]))
        for future in futures:
            future.result()


def run_dask(graph: Graph) -> None:
    from distributed import Client, LocalCluster

    tasks = {f"t{number}": (run_command, argv, os.getcwd(), [f"t{parent}" for parent in parents])
             for number, (argv, parents) in enumerate(graph)}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client:
            client.get(tasks, list(tasks))


def run_taskvine(graph: Graph) -> None:
    from ndcctools import taskvine

    manager = taskvine.Manager(port=0)
    order = TopologicalSorter({number: parents for number, (_, parents) in enumerate(graph)})
    order.prepare()
    command = ["vine_worker", "--cores=2", "--single-shot", "127.0.0.1", str(manager.port)]
    with subprocess.Popen(command) as worker:
        while order.is_active():
            for number in order.get_ready():
                task = taskvine.Task(f"cd {shlex.quote(os.getcwd())} && exec {shlex.join(graph[number][0])}")
                task.set_cores(1)
                task.set_tag(str(number))
                manager.submit(task)
            if ended := manager.wait(5):
                assert ended.successful()
                order.done(int(ended.tag))
        worker.terminate()


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # Where their workers are.
    runners = {"parsl": run_parsl, "dask": run_dask, "taskvine": run_taskvine}
    runners[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()))
