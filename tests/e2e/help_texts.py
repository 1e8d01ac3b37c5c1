"""The program's own help, which the reference, the man page and the completions must agree with."""

import re
import subprocess


def all_helps(binary, command=""):
    """By command, such as "run" or "generate graph"."""
    text = subprocess.run([binary, *command.split(), "--help"], capture_output=True, text=True,
                          check=True).stdout
    helps = {command: text} if command else {}
    for word in re.findall(r"^  ([a-z]+) ", text, re.MULTILINE):
        helps |= all_helps(binary, f"{command} {word}".strip())
    return helps


def options_in(text):
    return re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
