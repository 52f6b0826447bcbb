"""Running the workflow on a tiny study, as users run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from emolet.config.study import Study
from emolet.pipeline.plan import plan_study
from tests.small_corpus import TINY

ROOT = Path(__file__).parents[2]
TABLE = "results/tables/table3.csv"
STUDY = TINY | {
    "corpora": {"mine": {"manifest": "my corpus/labels.csv"}},
    "systems": ["stft", "lfst"],
    "folds": 2,
    "measures": ["cost"],
    "device": "cpu",
}


def command(*arguments):
    return [sys.executable, "-m", "emolet", "run", "--cores=2", *arguments, "--configfile", "study.yaml"]


def environment(*paths):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths or [ROOT / "src"]))}


def run(folder, *arguments, status=0, paths=(), **variables):
    done = subprocess.run(
        command(*arguments),
        cwd=folder,
        env=environment(*paths) | variables,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == status and not re.search(r'Traceback|File ".*", line', done.stdout), done.stdout
    return done.stdout


def full_log(output):
    """What Snakemake has recorded of the run that printed `output`. A dry run prints all that it has."""
    named = re.search(r"^Complete log\(s\): (.*)", output, re.MULTILINE)
    return Path(named[1]).read_text() if named else output


def rules(output):
    """The rule of each job that Snakemake has started, or would start."""
    return sorted(re.findall(r"^ *(?:local)?rule (\w+):", full_log(output), re.MULTILINE))


def write_study(folder, name="study.yaml", **changes):
    Path(folder, name).write_text(yaml.safe_dump(STUDY | changes))


def plan_of(**changes):
    return plan_study(Study.parse(STUDY | changes))


def cell_times(folder):
    """Changes whenever a cell is trained."""
    return {file: file.stat().st_mtime_ns for file in folder.glob("results/cells/*/*/*/*/cell.json")}
