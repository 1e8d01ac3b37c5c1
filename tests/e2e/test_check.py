"""`weft check` through the real binary."""

PIPELINE = """
tasks:
  - {name: index, command: /no/such/program, work: 10, cpus: 4096}
  - {name: map, array: 1-3, after: index, work: 1m}
  - {name: sort, after_each: map, work: 5}
  - {name: 'say "hi"', each: [a, b], after_any: sort}
"""


def test_counts_tasks_without_joins_and_ignores_this_host(weft):
    weft.write("p.yaml", PIPELINE)
    assert weft.json("check", "p.yaml") == {
        "jobs": 1, "tasks": 9, "edges": 11, "work": 205, "critical_path": 75}
    assert weft("check", "p.yaml").stdout.splitlines()[-2:] == [
        "work            3m25s, not stated for 2 of the tasks",
        'longest thread  1m15s: index -> map[1] -> sort[1] -> say "hi"[a]']


def test_draws_each_array_as_one_node(weft):
    weft.write("p.yaml", PIPELINE)
    lines = [line.strip() for line in weft("check", "--dot", "p.yaml").stdout.splitlines()]
    assert [line for line in lines if line.startswith("j0")] == [
        'j0t0 [label="index"];',
        'j0t1 [label="map × 3", shape=box3d];',
        'j0t2 [label="sort × 3", shape=box3d];',
        r'j0t3 [label="say \"hi\" × 2", shape=box3d];',
        "j0t0 -> j0t1;",
        'j0t1 -> j0t2 [label="each"];',
        "j0t2 -> j0t3 [style=dashed];"]


def test_takes_standard_input_and_a_command(weft):
    assert weft.json("check", "-", input="echo a\n\necho a\n")["tasks"] == 2
    assert weft.json("check", "--each-line", "-", "--", "echo", "{}", input="a\nb\nc")["tasks"] == 3
    assert weft.json("check", "--array", "1-100:10", "--", "echo", "{}")["tasks"] == 10


def test_a_long_chain_needs_no_deep_stack(weft):
    size = 200_000
    heirs = "".join(f"- {{name: {n}, after_each: {n + 1}}}\n" for n in range(size))
    weft.write("chain.yaml", f"tasks:\n{heirs}- {{name: {size}, each: [x], work: 1}}\n")
    assert weft.json("check", "chain.yaml")["edges"] == size


def test_a_refusal_is_status_2_with_nothing_on_standard_output(weft):
    weft.write("bad.yaml", "tasks:\n- {name: a, after: a}")
    result = weft("check", "--json", "bad.yaml", status=2)
    assert result.stdout == ""
    assert result.stderr == "weft: bad.yaml:2: these tasks wait for each other in a cycle: a -> a\n"
