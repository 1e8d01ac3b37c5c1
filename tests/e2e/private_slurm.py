"""The private Slurm of slurm/local-cluster.sh, driven from outside its namespaces."""

import subprocess
from pathlib import Path

from conftest import ROOT, until

UNAVAILABLE = 77


class Unavailable(Exception):
    pass


def only_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


class Cluster:
    """Lives until it is closed, or this process ends."""

    def __init__(self):
        self.script = subprocess.Popen(
            [ROOT / "slurm" / "local-cluster.sh", "sh", "-c", "echo up && cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        if self.script.stdout.readline() != "up\n":
            errors = self.script.communicate()[1]
            raise (Unavailable if self.script.returncode == UNAVAILABLE else RuntimeError)(errors.strip())
        self.init = only_child(only_child(self.script.pid))

    def close(self):
        self.script.communicate(timeout=60)


class Login:
    """A user on the login host, in the folder of a `weft` fixture."""

    def __init__(self, cluster, weft):
        self.folder = weft.folder
        self.write = weft.write
        self.lines = weft.lines
        self.entry = ["nsenter", "--all", f"--target={cluster.init}", "env", f"--chdir={weft.folder}"]
        self.env = {name: value for name, value in weft.env.items()
                    if not name.startswith(("SLURM_", "SBATCH_"))}
        self.env.update(SLURM_CONF="/run/slurm/slurm.conf", TMPDIR="/run/slurm/tmp",
                        PATH=f"{weft.env['PATH']}:/run/slurm/bin",
                        OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")

    def __call__(self, *words, status=0, **options):
        result = subprocess.run([*self.entry, *map(str, words)], env=self.env, capture_output=True,
                                text=True, timeout=120, **options)
        assert result.returncode == status, (result.returncode, result.stdout, result.stderr)
        return result

    def queue(self, *options):
        return self("squeue", "--noheader", "--format=%i", *options).stdout.split()

    def drain(self):
        """Waits for the queue to empty, and returns all that the batch jobs printed."""
        until(lambda: not self.queue())
        return "".join(path.read_text() for path in sorted(self.folder.glob("slurm-*.out")))

    def batch(self, command, *options):
        """Runs one batch job, which must succeed."""
        job = self("sbatch", "--parsable", *options, f"--wrap=exec {command}").stdout.strip()
        printed = self.drain()
        assert self.queue("--states=COMPLETED", f"--jobs={job}") == [job], printed

    def await_lines(self, name, count):
        until(lambda: len(self.lines(name)) >= count)
