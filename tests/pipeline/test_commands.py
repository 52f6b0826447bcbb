"""`emolet plan`, `status` and `clean`."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from emolet.cli.main import main
from emolet.pipeline.attempts import attempting
from emolet.pipeline.graph import missing
from emolet.pipeline.shipped import ROOT, here_or_shipped
from emolet.pipeline.snapshots import Run, remember_run, write_snapshot
from emolet.pipeline.stages import log_of
from tests.pipeline import forked


@pytest.fixture(scope="module")
def two_seeds(small_corpus, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("finished"))
        forked.run_all(forked.graph_of(small_corpus, seeds=2))
        return Path.cwd()


@pytest.fixture
def study(two_seeds, small_corpus, tmp_path, monkeypatch):
    """In a folder where two seeds have finished: writes a study, and gives its graph."""
    monkeypatch.chdir(shutil.copytree(two_seeds, tmp_path / "here"))

    def write(name="study.yaml", **changes):
        Path(name).write_text(yaml.safe_dump(forked.config_of(small_corpus, **changes)))
        return forked.graph_of(small_corpus, **changes)

    return write


def emolet(capsys, *arguments, status=0):
    assert main(arguments) == status
    return "".join(capsys.readouterr())


def ran(graph, arguments):
    remember_run(Run(arguments, write_snapshot(graph), set(graph.jobs)))


def test_status_tells_every_state(study, capsys):
    graph = study(seeds=8, folds=5)
    done, diverged, running, failed, silent, dead, blocked, _ = graph.cells
    diverged.file.write_text(json.dumps(json.loads(diverged.file.read_text()) | {"status": "diverged"}))
    for job in (failed, blocked.split):
        with pytest.raises(MemoryError), attempting(job.file):
            raise MemoryError("too little")
    gone = subprocess.Popen(["true"])
    gone.wait()
    for cell, host, age in [(silent, "node7", 3600), (dead, os.uname().nodename, 0)]:
        path = Path(log_of(cell.file)).with_suffix(".attempt")
        path.write_text(json.dumps({"host": host, "pid": gone.pid, "slurm_job": "42"}))
        os.utime(path, (time.time() - age,) * 2)
    Path(log_of(running.file)).write_text("epoch 1/2\nepoch 2/2\n")
    with attempting(running.file):
        output = emolet(capsys, "status", "--configfile", "study.yaml", status=1)
    assert re.search(
        r"done +diverged +running +failed +blocked +waiting\nmine +speaker +1 +1 +1 +3 +1 +1\n", output
    )
    assert f"running: {running.title}, as process {os.getpid()}\n  epoch 2/2\n" in output
    assert f"MemoryError: too little\n  {log_of(failed.file)}" in output
    assert "as SLURM job 42 on node7\n  killed" in output and done.title not in output


def test_status_without_a_config_shows_the_last_run(study, capsys):
    assert "no study has run" in emolet(capsys, "status", status=1)
    ran(study(seeds=3), "--configfile study.yaml")
    assert re.search(r"all +2 +0 +0 +0 +0 +1", emolet(capsys, "status"))


def test_clean_removes_only_what_no_study_uses(study, capsys):
    kept, unused = study(seeds=2).cells
    assert "no study has run" in emolet(capsys, "clean", "--remove", status=1)
    ran(study(seeds=2), "--config seeds=2")
    ran(study(seeds=1), "--config seeds=1")
    assert "Nothing is unused" in emolet(capsys, "clean", "--remove")

    litter = [kept.file.with_name(name) for name in (".model.1a.partial.pt", "cost-0123456789ab.parquet")]
    precious = [kept.file.parents[1] / "notes/a.txt", Path("results/published/a/b/c/0123456789ab/cell.json")]
    for file in litter + precious:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    before = set(Path("results").rglob("*"))
    assert "Unused: 1 cells and 3 other results" in emolet(capsys, "clean", "study.yaml")
    with attempting(unused.file):
        assert "is at work" in emolet(capsys, "clean", "study.yaml", "--remove", status=1)
    assert set(Path("results").rglob("*")) >= before

    emolet(capsys, "clean", "study.yaml", "--remove")
    folders = [unused.file.parent, unused.split.file.parent]
    gone = {*litter, *(path for path in before if any(map(path.is_relative_to, folders)))}
    assert before - set(Path("results").rglob("*")) == gone and not missing([kept])


def test_plan_counts_what_is_missing_and_scales_with_the_work(study, capsys):
    study(seeds=2)
    assert "To run: 0 of 2 cells, and 0 other jobs." in emolet(capsys, "plan", "--configfile", "study.yaml")
    long = {"base": "stft", "training": {"epochs": 20_000}}
    graph = study(seeds=3, systems=["stft", "long"], definitions={"long": long})
    before = set(Path("results").rglob("*"))
    command = [sys.executable, "-m", "emolet", "plan", "--configfile", "study.yaml"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert "To run: 4 of 6 cells, and 1 other jobs." in output and set(Path("results").rglob("*")) == before
    assert re.search(r"stft +1 +\d+ s", output) and re.search(r"long +3 +[\d.]+ (min|h)", output)
    disk = sum(file.stat().st_size for file in graph.cells[0].file.parent.iterdir()) / 1e6
    assert float(re.search(r"Disk: ([\d.]+) MB", output)[1]) == pytest.approx(4 * disk, abs=0.1)


def test_mistakes_are_named(study, capsys):
    Path("broken.yaml").write_text("a: [")
    Path("labels.xlsx").write_bytes(b"PK\xff\xfe")
    for arguments, named in [
        (["--configfile", "absent.yaml"], "absent.yaml"),
        (["--configfile", "broken.yaml"], "broken.yaml"),
        (["--configfile", "labels.xlsx"], "labels.xlsx"),
        (["--config", "sytems=[a]"], "did you mean 'systems'"),
        (["--config", "seeds"], "name=value"),
        (["--config", "cluster={account: 'a; b'}"], "cluster.account"),
    ]:
        assert named in emolet(capsys, "plan", *arguments, status=1)
    assert "labels.xlsx is not UTF-8" in emolet(capsys, "run", "--configfile", "labels.xlsx", status=1)


def test_shipped_studies_are_found_but_never_replace_ones_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert here_or_shipped("config/paper.yaml") == str(ROOT / "config/paper.yaml")
    assert here_or_shipped("config/config.yaml") == "config/config.yaml"
    Path("config").mkdir()
    Path("config/paper.yaml").touch()
    assert here_or_shipped("config/paper.yaml") == "config/paper.yaml"
