"""Whenever a job is killed or its disk fills up, a rerun trusts nothing that is half-written."""

import errno
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import safetensors.torch

from emolet import atomic
from emolet.cli.main import main
from tests.pipeline.study import ROOT, TABLE, command, environment, plan_of, run, write_study

STUDY = {
    "corpora": {"mine": {"manifest": "my corpus/labels.csv", "speech": False}},
    "systems": ["stft"],
    "seeds": 1,
    "training": {"epochs": 2, "batch_size": 8, "crop_seconds": 0.3},
    "gan": {"method": "gan", "steps": 3, "width": 8},
    "measures": ["example"],
}
# Python runs this in the server that jobs are forked from. Each attempt gets one write further than the last.
MISHAPS = """import os, pathlib, resource, runpy, signal
def run_with_mishap(script, run=runpy.run_path, **options):
    tally = pathlib.Path(f"attempts-{pathlib.Path(script).stem}")
    with tally.open("a") as file:
        attempt = file.tell()
        file.write(".")
    writes = iter(range(99))
    def die_with_half_a_file(descriptor):
        if next(writes) == attempt:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)
    if os.environ["MISHAP"] == "kill":
        os.fsync = die_with_half_a_file
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100 * 30**attempt,) * 2)
    run(script, **options)
runpy.run_path = run_with_mishap
"""


def start_study(folder, small_corpus, monkeypatch, **changes):
    monkeypatch.chdir(folder)
    shutil.copytree(small_corpus.parent, "my corpus")
    write_study(folder, **STUDY | changes)
    return plan_of(**STUDY | changes)


def contents():
    """All results, without the times that they took."""
    found = {}
    for file in Path("results").rglob("[!.]*.*"):
        if file.suffix == ".safetensors":
            found[file] = {
                name: values.tolist() for name, values in safetensors.torch.load_file(file).items()
            }
        elif file.name == "history.csv":
            found[file] = pd.read_csv(file).drop(columns="seconds").to_csv()
        elif file.is_file() and not {"logs", "benchmarks", "tensorboard"} & set(file.parts):
            found[file] = None if file.name in ("cell.json", "checksums.json") else file.read_bytes()
    return found


@pytest.fixture(scope="module")
def undisturbed(small_corpus, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("undisturbed")
        run(folder, *start_study(folder, small_corpus, patch).measures)
        return contents()


@pytest.mark.parametrize("mishap", ["kill", "full disk"])
def test_retries_give_what_an_undisturbed_run_gives(mishap, undisturbed, small_corpus, tmp_path, monkeypatch):
    plan = start_study(tmp_path, small_corpus, monkeypatch)
    Path("sitecustomize.py").write_text(MISHAPS)
    variables = environment(ROOT / "src", tmp_path) | {"MISHAP": mishap, "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(command(*plan.measures, "--retries=12"), env=variables, capture_output=True, check=True)
    attempts = [file.stat().st_size for file in Path().glob("attempts-*")]
    assert len(attempts) == 7 and min(attempts) > 1
    assert contents() == undisturbed


def test_sigterm_saves_a_checkpoint_and_names_itself(small_corpus, tmp_path, monkeypatch, capsys):
    endless = {"training": {"epochs": 10_000, "patience": 10_000}, "gan": {}}
    start_study(tmp_path, small_corpus, monkeypatch, **endless)
    with subprocess.Popen(command(TABLE), env=environment(), stderr=subprocess.DEVNULL) as snakemake:
        while not list(Path("results").glob("cells/**/checkpoint.pt")):
            assert snakemake.poll() is None
            time.sleep(0.05)
        assert main(["status"]) == 0 and main(["clean", "--remove"]) == 1
        output = capsys.readouterr()
        job = int(re.search(r"running: mine speaker stft seed 0, as process (\d+)\n.*epoch", output.out)[1])
        os.kill(job, signal.SIGTERM)
        os.kill(job, signal.SIGTERM)
    assert "is at work" in output.err and snakemake.returncode == 1 and main(["status"]) == 1
    assert re.search("failed: .*\n  stopped by SIGTERM.*saved in epoch", capsys.readouterr().out)


def test_a_full_disk_is_named_whatever_the_writer_says(tmp_path, monkeypatch):
    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(atomic.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="model") as raised, atomic.atomic_path(tmp_path / "model") as partial:
        partial.write_text("ne")
        raise RuntimeError("unexpected pos 64 vs 0")
    assert raised.value.errno == errno.ENOSPC
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_job_refuses_labels_that_changed_after_it_was_planned(small_corpus, tmp_path, monkeypatch):
    plan = start_study(tmp_path, small_corpus, monkeypatch)
    Path("Snakefile").write_text("""import emolet
include: emolet.SNAKEFILE
rule edit:
    priority: 9
    output: touch("edited")
    shell: "sed -i.old 2s/low/high/ 'my corpus/labels.csv'"
""")
    (clips,) = plan.jobs[plan.cells[0]].inputs["clips"]
    output = run(tmp_path, "edited", clips, "--cores=1", status=1)
    assert "labels.csv has changed since this run was planned" in output
    assert list(Path("results").glob("audio/*/*/done"))
