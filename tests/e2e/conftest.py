"""Fixtures that drive the real binary, each test in a folder and with a history of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("WEFT_BINARY", ROOT / "build" / "weft")).resolve()


class Weft:
    def __init__(self, folder):
        self.folder = folder
        self.binary = BINARY
        self.env = {**os.environ, "XDG_STATE_HOME": str(folder / "state"),
                    "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}

    def __call__(self, *words, status=0, timeout=120, **options):
        """Runs weft to its end, and checks the exit status unless `status` is None."""
        options = {"cwd": self.folder, "env": self.env, "text": True, **options}
        result = subprocess.run([BINARY, *map(str, words)], capture_output=True, timeout=timeout, **options)
        assert status is None or result.returncode == status, (result.returncode, result.stdout, result.stderr)
        return result

    def json(self, command, *words, **options):
        return json.loads(self(command, "--json", *words, **options).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@pytest.fixture
def weft(tmp_path):
    return Weft(tmp_path)
