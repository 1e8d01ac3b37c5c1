"""Input past a stated limit is refused before it is expanded, within a cap on memory."""

import resource

import pytest
from conftest import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer maps terabytes of address space")

TASKS = "more than the limit of 50000000 tasks"
EDGES = "more than the limit of 200000000 edges"


def capped(weft, *words, status=2):
    cap = 200 << 20
    return weft(*words, status=status,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)))


def rows(count, row):
    return "".join(f"- {row}\n".replace("#", str(n)) for n in range(count))


def product(values, parameters):
    return {"product": {f"p{n}": values for n in range(parameters)}}


PAST_A_LIMIT = {
    "array": ("tasks:\n- {name: a, array: 1-50000001}", f"2: array: {TASKS}"),
    "arrays": ("tasks:\n" + rows(3, "{name: t#, array: 1-20000000}"), f"4: {TASKS}"),
    "comma ranges": ("tasks:\n" + rows(3, "{name: t#, array: '#,5-20000000'}"), f"4: array: {TASKS}"),
    "heirs": ("tasks:\n- {name: a, array: 1-20000000}\n" + rows(2, "{name: t#, after_each: a}"),
              f"4: {TASKS}"),
    "jobs": ("jobs:\n" + rows(3, "tasks: [{array: 1-20000000}]"), f"4: array: {TASKS}"),
    "small jobs": ("jobs:\n" + rows(5001, "tasks: [{array: 1-10000}]"), f"5002: array: {TASKS}"),
    "edges": ("tasks:\n" + rows(1000, "{name: t#}")
              + f"- {{name: a, array: 1-300000, after: {[f't{n}' for n in range(1000)]}}}", f"1002: {EDGES}"),
    "edges into a join": ("tasks:\n- {name: a, array: 1-40000000}\n" + rows(4, "{name: t#, after: a}")
                          + "- {name: b, array: 1-2, after: a}", f"7: {EDGES}"),
    "text of a product": (f"tasks:\n- each: {product([letter * 999 for letter in 'abcdefghij'], 6)}",
                          "2: more than the limit of 2 GiB of items from products"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(weft, name):
    text, cause = PAST_A_LIMIT[name]
    weft.write("bad.yaml", text)
    result = capped(weft, "check", "--json", "bad.yaml")
    assert (result.stdout, result.stderr) == ("", f"weft: bad.yaml:{cause}\n")


def test_all_files_are_counted_before_any_is_expanded(weft):
    for name in "abc":
        weft.write(f"{name}.yaml", "tasks:\n- array: 1-20000000")
    assert capped(weft, "check", "a.yaml", "b.yaml", "c.yaml").stderr == f"weft: c.yaml:2: array: {TASKS}\n"


@pytest.mark.parametrize("option, most", [("--agents", 1_000_000), ("--copies", 10_000_000)])
def test_an_option_past_a_limit_is_refused(weft, option, most):
    message = capped(weft, "simulate", option, most + 1, "--", "true").stderr
    assert option in message and str(most) in message


def test_long_output_paths_are_not_all_kept(weft):
    weft.write("job.yaml", f"tasks:\n- {{array: 1-100000, stdout: '{'folder/' * 400}{{}}'}}")
    capped(weft, "check", "job.yaml", status=0)
