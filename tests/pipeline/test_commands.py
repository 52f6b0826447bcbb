"""`emolet plan`, `status` and `clean`."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from emolet.cli.main import main
from emolet.pipeline.finished import is_finished
from emolet.pipeline.paths import ROOT, here_or_shipped, log_of
from tests.pipeline.study import TABLE, cell_times, plan_of, run, write_study

SMALL = {"systems": ["stft"], "seeds": 2, "final_models": False, "measures": [], "folds": 5}


@pytest.fixture(scope="module")
def two_seeds(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(small_corpus.parent, folder / "my corpus")
    write_study(folder, **SMALL)
    run(folder, TABLE)
    return folder


@pytest.fixture
def study(two_seeds, tmp_path, monkeypatch):
    """In a folder where two seeds have finished: writes the study, and gives its cells."""
    monkeypatch.chdir(shutil.copytree(two_seeds, tmp_path / "here"))

    def write(**changes):
        write_study(".", **SMALL | changes)
        plan = plan_of(**SMALL | changes)
        return [plan.jobs[marker] for marker in plan.cells]

    return write


def emolet(capsys, *arguments, status=0):
    assert main(arguments) == status
    return "".join(capsys.readouterr())


def test_status_tells_every_state(study, capsys):
    def log(marker, text):
        log_of(marker).write_text(text)

    done, diverged, failed, crashed, elsewhere, dead, blocked, _ = study(seeds=8)
    record = diverged.result / "cell.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"status": "diverged"}))
    here = f"process {os.getpid()} on {socket.gethostname()}"
    log(failed.marker, f"{here}\nerror: one\ntwo\n")
    log(crashed.marker, f"{here}\nTraceback (most recent call last):\n  File\nMemoryError: too little\n")
    log(elsewhere.marker, "process 7 on node7\nepoch 1/2\nepoch 2/2\n")
    log(dead.marker, f"{here}, SLURM job 42\nepoch 1/2\n")
    log(blocked.inputs["split"][0], f"{here}\nerror: no split\n")
    Path(".snakemake/locks").mkdir(exist_ok=True)
    Path(".snakemake/locks/0.output.lock").touch()
    output = emolet(capsys, "status", "--configfile", "study.yaml", status=1)
    assert re.search(
        r"done +diverged +running +failed +blocked +waiting\nmine +speaker +1 +1 +1 +3 +1 +1\n", output
    )
    assert f"running: {elsewhere.title}, as process 7\n  epoch 2/2\n" in output
    assert f"  one\n  two\n  {log_of(failed.marker)}" in output and "\n  MemoryError: too little\n" in output
    assert re.search(r"as SLURM job 42 on \S+\n  killed", output) and done.title not in output


def test_status_without_a_config_shows_the_last_run(study, capsys):
    study(seeds=3)
    assert re.search(r"all +2 +0 +0 +0 +0 +0", emolet(capsys, "status"))
    shutil.rmtree(".snakemake")
    assert "no study has run" in emolet(capsys, "status", status=1)
    assert "no study has run" in emolet(capsys, "clean", "--remove", status=1)


def test_clean_removes_only_what_no_study_uses(study, capsys):
    kept, unused = study()
    assert "Nothing is unused" in emolet(capsys, "clean", "--remove")
    study(seeds=1)
    litter = [kept.result / name for name in (".model.1a.partial.pt", "cost-0123456789ab.parquet")]
    precious = [kept.result.parent / "notes/a.txt", Path("results/published/a/b/c/0123456789ab/cell.json")]
    for file in litter + precious:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    before = set(Path("results").rglob("*"))
    assert "Unused: 1 cells and 3 other results" in emolet(capsys, "clean", "study.yaml")
    assert set(Path("results").rglob("*")) == before

    emolet(capsys, "clean", "study.yaml", "--remove")
    folders = [unused.result, Path(unused.inputs["split"][0]).parent]
    gone = {*litter, *(path for path in before if any(map(path.is_relative_to, folders)))}
    logs = {path for path in before if path.stem in [folder.name for folder in folders]}
    assert before - set(Path("results").rglob("*")) == gone | logs and is_finished(kept.marker)


def test_clean_removes_what_a_finished_run_has_replaced_unless_the_change_is_undone(study, capsys):
    old = study()
    study(seeds=1, training={"epochs": 1})
    run(".", TABLE)
    assert "Unused: 2 cells and 1 other" in emolet(capsys, "clean")
    study()
    assert "Nothing is unused" in emolet(capsys, "clean", "--remove")
    Path("study.yaml").unlink()
    assert "there is no config file study.yaml" in emolet(capsys, "clean", "--remove")
    assert all(is_finished(cell.marker) for cell in old)


@pytest.mark.parametrize("named", [[], ["study.yaml"]])
@pytest.mark.parametrize("mishap", ["unreachable audio", "failed run"])
def test_clean_keeps_a_live_studys_cells_and_says_why(mishap, named, study, capsys):
    trained = cell_times(Path())
    if mishap == "failed run":
        study(frontend={"f_max": 5000}, seeds=1)
    else:
        for file in Path("my corpus").glob("*.wav"):
            file.unlink()
    run(".", TABLE, status=1)
    output = emolet(capsys, "clean", *named, "--remove")
    assert "All results of mine stay" in output and cell_times(Path()) == trained
    assert ("cannot be read" if mishap == "unreachable audio" else "not yet trained") in output


def test_clean_keeps_what_no_recorded_run_has_made(study, capsys):
    cell, _ = study()
    stranger = shutil.copytree(cell.result, cell.result.with_name("seed7-0123456789ab"))
    assert "No recorded run made 1 results" in emolet(capsys, "clean", "--remove") and stranger.exists()


def test_plan_counts_what_is_missing_and_scales_with_the_work(study, capsys):
    assert "To run: 0 of 2 cells, and 0 other jobs." in emolet(capsys, "plan", "--configfile", "study.yaml")
    long = {"base": "stft", "training": {"epochs": 20_000}}
    cells = study(seeds=3, systems=["stft", "long"], definitions={"long": long})
    before = set(Path("results").rglob("*"))
    command = [sys.executable, "-m", "emolet", "plan", "--configfile", "study.yaml"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert "To run: 4 of 6 cells, and 1 other jobs." in output and set(Path("results").rglob("*")) == before
    assert re.search(r"stft +1 +\d+ s", output) and re.search(r"long +3 +[\d.]+ (min|h)", output)
    disk = sum(file.stat().st_size for file in cells[0].result.iterdir()) / 1e6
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
