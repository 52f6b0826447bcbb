"""The demo, here and in another checkout: `python -m benchmarks.demo_speed CHECKOUT`."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import compare
from emolet.pipeline.paths import ROOT


def target_seconds(
    checkout: Path, target: str, cores: int, cells: Path | None = None, options: Sequence[str] = ()
) -> tuple[float, float]:
    """On the clock and of all processors, in an empty folder. A checkout with a `.venv` runs in that."""
    own = checkout / ".venv/bin/python"
    command = [own if own.exists() else sys.executable, "-m", "snakemake", target]
    command += ["--snakefile", checkout / "Snakefile", "--cores", str(cores), *options]
    variables = os.environ | {"PYTHONPATH": str(checkout / "src"), "CUDA_VISIBLE_DEVICES": ""}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as folder:
        if cells:
            shutil.copytree(cells, Path(folder, "results/published"))
        started, used = time.perf_counter(), _processor_seconds()
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"error: {target} of {checkout} failed:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - started, _processor_seconds() - used


def compare_times(work: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    """Of two results of `target_seconds`."""
    for measure, here, there in zip(("time", "processor time"), ours, theirs, strict=True):
        compare(f"{work}, {measure}", here, there, "s")


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.demo_speed", description=__doc__)
    parser.add_argument("checkout", type=Path, help="such as one from `git worktree add ../before COMMIT`")
    parser.add_argument("--cores", type=int, default=8, help="for Snakemake; each job has one thread")
    arguments = parser.parse_args()
    if not (arguments.checkout / "Snakefile").is_file():
        parser.error(f"{arguments.checkout} is no checkout of emolet")
    theirs, ours = (
        target_seconds(one.resolve(), "results/tables/table3.csv", arguments.cores)
        for one in (arguments.checkout, ROOT)
    )
    compare_times("the demo", ours, theirs)
