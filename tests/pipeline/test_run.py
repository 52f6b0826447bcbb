"""The workflow, run as users run it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml

from tests.small_corpus import TINY

ROOT = Path(__file__).parents[2]
TABLE = "results/tables/table3.csv"
MODEL = "results/models/mine/lfst.safetensors"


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


def write_study(folder, **changes):
    study = TINY | {
        "corpora": {"mine": {"manifest": "my corpus/labels.csv"}},
        "systems": ["stft", "lfst"],
        "folds": 2,
        "measures": ["cost"],
        "device": "cpu",
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | changes))


@pytest.fixture(scope="module")
def first_run(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a $tudy")
    shutil.copytree(small_corpus.parent, folder / "my corpus")
    write_study(folder)
    return folder, run(folder)


@pytest.fixture
def folder(first_run, tmp_path):
    """A finished study, moved to another folder."""
    return shutil.copytree(first_run[0], tmp_path / "moved")


def test_a_run_writes_the_tables_and_models_and_prints_table_3(first_run):
    folder, output = first_run
    tables = folder / "results/tables"
    table, cells = pd.read_csv(folder / TABLE), pd.read_csv(tables / "cells.csv")
    assert list(table["system"]) == ["stft", "lfst"] and list(table["clips"]) == [60, 60]
    assert len(cells) == 4 and all((folder / model).is_file() for model in [*cells["model"], MODEL])
    tested = pd.read_parquet(tables / "splits.parquet").query("part == 'test'")
    assert len(tested.merge(pd.read_parquet(tables / "predictions.parquet"))) == 120
    assert "majority" in set(pd.read_csv(tables / "mcnemar.csv")["other"])
    assert "epoch 4/4" in output and output.rindex("Table 3.") > output.rindex("steps (100%) done")


def test_finished_cells_never_run_again(folder):
    assert "Nothing to be done" in run(folder)
    shutil.rmtree(folder / ".snakemake")
    for file in [
        *folder.glob("results/clips/**/*"),
        *folder.glob("results/features/**/*"),
        *folder.glob("my corpus/*"),
    ]:
        os.utime(file)
    assert "rule train_cell:" not in run(folder, "--dry-run")
    shutil.rmtree(folder / "results/features")
    write_study(folder, seeds=3)
    assert run(folder, "--dry-run").count("rule train_cell:") == 2
    shutil.rmtree(folder / "results/clips")
    write_study(folder, seeds=1)
    assert "rule train_cell:" not in run(folder, "--dry-run") + run(folder, TABLE)
    assert list(pd.read_csv(folder / TABLE)["seeds"]) == [1, 1]


@pytest.mark.parametrize("with_metadata", [True, False])
def test_the_tables_follow_the_active_study_there_and_back(folder, with_metadata):
    for systems in (["lfst"], ["stft", "lfst"]):
        if not with_metadata:
            shutil.rmtree(folder / ".snakemake")
        write_study(folder, systems=systems)
        assert "rule train_cell:" not in run(folder, TABLE)
        assert list(pd.read_csv(folder / TABLE)["system"]) == systems
    assert "Nothing to be done" in run(folder, TABLE)


def test_so_does_a_final_model(folder):
    first = (folder / MODEL).read_bytes()
    write_study(folder, training={"epochs": 1})
    run(folder, MODEL)
    assert (folder / MODEL).read_bytes() != first
    write_study(folder)
    assert "rule train_cell:" not in run(folder, MODEL)
    assert (folder / MODEL).read_bytes() == first


def test_a_killed_run_resumes_but_a_changed_one_starts_afresh(folder):
    settings = {"systems": ["stft"], "seeds": 1, "training": {"epochs": 40, "patience": 40}}
    write_study(folder, **settings)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command(TABLE), cwd=folder, env=environment(), start_new_session=True, **quiet
    ) as process:
        while not list(folder.glob("results/cells/**/checkpoint.pt")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    run(folder, "--unlock")
    write_study(folder, **settings | {"training": {"epochs": 2}})
    assert "resuming" not in run(folder, TABLE)
    write_study(folder, **settings)
    assert "resuming after epoch" in run(folder, TABLE)


def test_a_fresh_checkout_reruns_only_what_its_changes_touch(folder, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("src", "rules", "workflow_scripts", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, checkout / name, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", checkout)
    for module, addition in [
        ("report/figures/maps", "X = 1"),
        ("models/stee/encoder", "# A comment."),
        ("frontends/superlets/lfst", "X = 1"),
    ]:
        with (checkout / f"src/emolet/{module}.py").open("a") as file:
            file.write(f"\n{addition}\n")
    planned = run(folder, TABLE, "--dry-run", paths=[checkout / "src"])
    assert set(re.findall(r"rule (\w+):", planned)) == {"train_cell", "write_tables"}
    assert re.findall(r"system=(\w+)", planned) == ["lfst", "lfst"]


def test_a_failed_cell_stops_no_other_and_leaves_no_table(folder):
    # Its top frequency lies above Nyquist, which only the job can know.
    doomed = {"doomed": {"base": "lfst", "frontend": {"f_max": 5000}}}
    write_study(folder, systems=["doomed", "leaf", "stft"], seeds=1, definitions=doomed)
    output = run(folder, TABLE, "--cores", "1", status=1)
    assert "1 of 3 cells are missing" in output and "Table 3." not in output
    assert list(folder.glob("results/cells/mine/speaker/leaf/*/cell.json"))
    assert not list(folder.glob("results/tables/*.csv"))
    status = subprocess.run(
        [sys.executable, "-m", "emolet", "status"],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
    )
    cause, log = status.stdout.partition("failed: mine speaker doomed seed 0")[2].splitlines()[1:3]
    assert status.returncode == 1 and "f_max" in cause and cause.strip() in (folder / log.strip()).read_text()


def test_jobs_take_turns_on_the_gpus(folder):
    write_study(folder, systems=["stft"], seeds=3, device="auto", training={"epochs": 1})
    output = run(
        folder, TABLE, "--profile", "config/profiles/gpus", "--cores", "3", CUDA_VISIBLE_DEVICES="88,89"
    )
    assert "waiting for a GPU" not in output and set(re.findall(r"on GPU (\d+)", output)) == {"88", "89"}
    events = re.findall(r"rule train_cell:|Rule: train_cell", output)
    assert events[:3] == ["rule train_cell:", "rule train_cell:", "Rule: train_cell"]


def test_a_dry_run_imports_no_torch(folder, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    write_study(folder, seeds=3)
    assert "rule train_cell:" in run(folder, "--dry-run", paths=[tmp_path, ROOT / "src"])


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_a_job_forgets_the_kernels_of_shapes_met_long_ago(folder):
    write_study(folder, seeds=3)
    line = re.search(r".*train_cell\.py.*", run(folder, "--dry-run", "--printshellcmds"))[0]
    convolutions = """import torch
for frames in [*range(10, 110), 10]:
    torch.nn.functional.conv2d(torch.ones(2, 8, 4, frames), torch.ones(8, 8, 3, 3))"""

    def last_lookup(**variables):
        logged = {**os.environ, **variables, "ONEDNN_VERBOSE": "profile_create"}
        log = subprocess.check_output([sys.executable, "-c", convolutions], env=logged, text=True)
        return re.findall(r"cache_(\w+),cpu,convolution", log)[-1]

    assert last_lookup() == "hit"
    assert last_lookup(**dict(re.findall(r"(\w+)=(\d+) ", line))) == "miss"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_gpu_is_refused_before_any_job(folder):
    write_study(folder, device="cuda")
    output = run(folder, status=1)
    assert "no CUDA device" in output and "rule train_cell" not in output


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_an_unusable_gpu_is_named_on_the_console_before_any_job(folder, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: Tesla\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    write_study(folder, systems=["stft"], seeds=1, device="auto", training={"epochs": 1})
    output = run(folder, TABLE, PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert output.index("warning: running on the CPU") < output.index("rule train_cell")


def test_mistakes_are_named_before_any_training(folder):
    write_study(folder, sytems=["lfst"])
    assert "did you mean 'systems'" in run(folder, status=1)
    write_study(folder)
    (folder / "my corpus/0-0-0.wav").write_text("no audio")
    (folder / "my corpus/4-2-3.wav").unlink()
    output = run(folder, status=1)
    assert "0-0-0.wav" in output and "4-2-3.wav" in output and "epoch" not in output
    (folder / "study.yaml").unlink()
    assert "study.yaml" in run(folder, status=1)


def test_the_wheel_carries_the_workflow(folder, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "installed", "zip")
    write_study(folder, systems=["lfst"], seeds=3)
    output = run(folder, TABLE, "--printshellcmds", paths=[tmp_path / "installed"])
    assert "installed/emolet/workflow/workflow_scripts/train_cell.py" in output
    shipped = [
        "--profile",
        "config/profiles/gpus",
        "--configfile",
        "config/published/emodb.yaml",
        "--dry-run",
    ]
    assert "workflow/config/profiles/gpus" in run(folder, *shipped, paths=[tmp_path / "installed"])
    assert output.count("rule train_cell:") == 1 and list(pd.read_csv(folder / TABLE)["seeds"]) == [3]
