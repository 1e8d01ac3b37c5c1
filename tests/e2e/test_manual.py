"""Runs the examples of the manual's pages as a reader would, from top to bottom in one folder.

A block marked `file=NAME` is saved. In a `console` block each `$` line is run: it must exit 0, or as its
comment says, and print the lines under it in that order.
"""

import re
import subprocess

import pytest

from conftest import ROOT

BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["../README", "tutorial", "job-files", "formats", "migrating", "generate"])
def test_examples_do_what_the_page_says(weft, page):
    commands = 0
    for language, name, body in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text()):
        if name:
            weft.write(name, body)
        for session in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:] if language == "console" else []:
            command, *shown = session.splitlines()
            result = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=weft.folder, env=weft.env,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120)
            stated = re.search(r"# exits (\d+)", command)
            assert result.returncode == (int(stated[1]) if stated else 0), (command, result.stdout)
            in_order = ".*".join(map(re.escape, shown))
            assert re.search(in_order, result.stdout, re.DOTALL), (command, result.stdout)
            commands += 1
    assert commands > 0
