"""The manual says what the program does. Examples that need Slurm or ffmpeg run with those tests."""

import re

import pytest

from conftest import ROOT
from help_texts import all_helps, options_in
from manual_pages import BLOCK, PAGES, blocks_of, follow, in_order, pages_with

# Building, installing, testing and benchmarks; and what says that it needs something from outside.
EXEMPT = re.compile(r"(\w+=\S+ )*(\./dev|cmake|cpack|module load|sudo|(\S*python3 )?(benchmarks|tests)/"
                    r"|(mkdir -p )?build[-\w]*/)|.*# needs ")


@pages_with("console")
def test_examples_do_what_the_page_says(weft, page):
    follow(page, "", weft, [], weft.env)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_example_is_left_out(page):
    blocks = blocks_of(page)
    sessions = "".join(block.body for block in blocks if block.language in ("console", "yaml"))
    for block in blocks:
        lines = block.body.replace("\\\n", "").splitlines()
        key, _, path = block.mark.partition("=")
        if key == "file":
            assert path in sessions
        elif key == "from":
            assert in_order(lines, (ROOT / path).read_text()), block
        elif block.language == "console":
            assert block.mark in ("", "slurm", "ffmpeg") and block.body.startswith("$ "), block
        elif block.language == "sh":
            assert [line for line in lines if not EXEMPT.match(line)] == []
        else:
            assert block.language in ("", "text"), block
            assert page.stem == "commands" or not re.search(r"^(\$ )?weft ", block.body, re.MULTILINE), block


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    assert page.parent == ROOT or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


def test_the_reference_has_the_commands_and_options_of_the_help(weft):
    reference = (ROOT / "docs" / "commands.md").read_text()
    helps = all_helps(weft.binary)
    documented = {command: [] for command in helps}
    for commands, rows in re.findall(r"^\| Option of (.*?) \|.*\n((?:\|.*\n)+)", reference, re.MULTILINE):
        for command in re.findall("`(.+?)`", commands):
            documented[command] += [option for row in rows.splitlines()
                                    for option in re.findall("`(--[a-z-]+)", row.split("|")[1])]
    for command, text in helps.items():
        assert sorted(documented[command]) == sorted(options_in(text)), command
    usages = [usage for command, text in helps.items() if " " not in command
              for usage in re.findall(r"^(?:Usage:| {6}) (weft .*)", text, re.MULTILINE)]
    assert reference.split("```")[1].splitlines()[1:] == usages
