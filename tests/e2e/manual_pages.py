"""Runs the examples of every page of the manual as a reader would, from top to bottom in one folder.

`file=NAME` after a block's language saves the block, and `from=PATH` makes it an extract of that file of the
tree. In a `console` block each `$` line is run: it must exit 0, or as its comment says, and print the lines
under it in that order. `console slurm` runs on the private cluster, and `console ffmpeg` where that is
installed. `sh` is for building, installing and measuring, and `text` for what is no command and no file.
"""

import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest

from conftest import ROOT, until

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(.*)\n((?:.*\n)*?)```$", re.MULTILINE)


@dataclass
class Block:
    language: str
    mark: str
    body: str


def blocks_of(page):
    text = page.read_text()
    blocks = [Block(*found) for found in BLOCK.findall(text)]
    assert text.count("```") == 2 * len(blocks), "a fence is indented, or is not closed"
    return blocks


def pages_with(mark):
    chosen = [page for page in PAGES if f"```{mark}\n" in page.read_text()]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


def in_order(lines, text):
    return re.search(".*".join(re.escape(line.strip()) for line in lines), text, re.DOTALL)


def type_in(command, shown, weft, entry, env):
    with open(weft.folder / ".terminal", "w+") as terminal:
        shell = subprocess.Popen([*entry, "bash", "-o", "pipefail", "-c", command.removesuffix("&")], env=env,
                                 cwd=weft.folder, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal,
                                 start_new_session=True)
        weft.started.append(shell)
        if command.endswith("&"):  # A reader types the next line only once the run is there.
            until(lambda: weft("status", re.search(r"--out (\S+)", command)[1], status=None).returncode == 0)
            os.unlink(terminal.name)
            return
        try:
            shell.wait(120)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGTERM)
        terminal.seek(0)
        printed = terminal.read()
    stated = re.search(r"# exits (\d+)", command)
    assert shell.returncode == (int(stated[1]) if stated else 0), (command, printed)
    assert in_order(shown, printed), (command, printed)


def follow(page, mark, weft, entry, env):
    for folder in ("jobs", "slurm"):
        (weft.folder / folder).symlink_to(ROOT / folder)
    env = env | {"PATH": f"{env['PATH'].partition(':')[0]}:{os.path.dirname(sys.executable)}:{env['PATH']}",
                 "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    for block in blocks_of(page):
        if block.mark.startswith("file="):
            weft.write(block.mark.removeprefix("file="), block.body)
        elif (block.language, block.mark) == ("console", mark):
            for session in re.split(r"^\$ ", block.body, flags=re.MULTILINE)[1:]:
                command, *shown = session.splitlines()
                type_in(command, shown, weft, entry, env)
