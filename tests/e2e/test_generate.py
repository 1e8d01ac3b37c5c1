"""Generated files can be read back, and are what their options asked for."""

import json

import pytest


def generate(weft, name, *words):
    return weft.write(name, weft("generate", *words).stdout)


@pytest.mark.parametrize("shape", ["layered", "random", "fork-join", "tree", "chain", "bag"])
def test_a_graph_reads_as_json_and_as_yaml(weft, shape):
    words = ["graph", "--shape", shape, "--tasks", 50, "--work", "constant", "--mean-work", "2s",
             "--slack", 3]
    facts = weft.json("check", generate(weft, "g.json", *words))
    assert facts == weft.json("check", generate(weft, "g.yaml", *words))
    assert (facts["tasks"], facts["work"]) == (50, 100)
    assert json.loads((weft.folder / "g.json").read_text())["deadline"] == 3 * facts["critical_path"]


def test_one_seed_gives_one_file(weft):
    first, again, other = (weft("generate", "stream", "--seed", seed).stdout for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("variant, rate, load", [(1, "low", 0.5), (2, "medium", 0.85), (3, "high", 1.2),
                                                 (4, "low", 0.5)])
def test_a_stream_loads_its_cluster_and_can_be_simulated(weft, variant, rate, load):
    cluster = generate(weft, "c.json", "cluster", "--variant", variant)
    jobs = generate(weft, "s.json", "stream", "--cluster", cluster, "--rate", rate, "--tasks", 8)
    speeds = [agent.get("speed", {"any": 1}).values() for agent in json.loads(cluster.read_text())["agents"]]
    capacity = sum(sum(speed) / len(speed) for speed in speeds)
    assert weft.json("check", jobs)["work"] / (capacity * 3600) == pytest.approx(load, abs=0.03)
    states = weft.json("simulate", "--cluster", cluster, jobs)["jobs"]
    assert states["on_time"] > 0 and states["pending"] == states["failed"] == 0


@pytest.mark.parametrize("words, cause", [
    ([], "graph, cluster or stream"), (["graph", "--tasks", "0"], "--tasks"),
    (["cluster", "--variant", "5"], "--variant"), (["stream", "--duration", "9999d"], "too large"),
    (["graph", "--shape", "star"], "not one of layered")])
def test_bad_options_are_refused(weft, words, cause):
    assert cause in weft("generate", *words, status=2).stderr
