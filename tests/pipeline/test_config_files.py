"""Nothing that a study says is lost: repeated keys, repeated options and misspelt datasets."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from emolet.cli.main import main
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.pipeline.config_files import read_config
from emolet.pipeline.datasets import _refuse_misspelt_names, read_datasets
from emolet.pipeline.paths import ROOT

SNAKEMAKE = ["snakemake", "--snakefile", str(ROOT / "Snakefile")]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    return subprocess.run([sys.executable, "-m", *words], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {epochs: 2}\nseeds: 1\ntraining: {patience: 2}", "training .* lines 1 and 3"),
        ("corpora:\n  a:\n    path: x\n    'path': y", "corpora.a.path .* lines 3 and 4"),
        ("options: [{a: 1, a: 2}]", "options.0.a .* line 1"),
        ("merge_labels:\n  1: sad\n  '1': happy", "merge_labels.1 .* lines 2 and 3"),
        ("merge_labels:\n  1: sad\n  01: happy", "merge_labels.01 .* lines 2 and 3"),
        ("a: &a {b: 1}\nc:\n  <<: *a\n  d: 1\n  d: 2", "c.d .* lines 4 and 5"),
        ('{\n\t"a": {"é\x7f"\n: 1,\n\t"\\u00e9\x7f":2}}', "a.é. .* lines 2 and 4"),
    ],
)
def test_a_repeated_key_is_named_with_its_file_and_lines(text, message):
    Path("study").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"study: the key {message}"):
        read_config(["study"])


def test_merged_keys_and_later_files_may_override():
    Path("a.yaml").write_text("one: &one {x: 1, y: 1}\ntwo: {<<: *one, x: 2}\ndevice: cpu")
    config = read_config(["a.yaml", "a.yaml"], ["device=auto", "device=cuda"])
    assert config["two"] == {"x": 2, "y": 1} and config["device"] == "cuda"


def test_every_command_refuses_a_repeated_key(capsys):
    Path("study.yaml").write_text("seeds: 1\nseeds: 2")
    message = "study.yaml: the key seeds is given twice, in lines 1 and 2"
    for command in (["run", "--configfile"], ["plan", "--configfile"], ["status", "--configfile"], ["clean"]):
        assert main([*command, "study.yaml"]) == 1 and message in capsys.readouterr().err
    done = run(*SNAKEMAKE, "-n", "--configfile", "study.yaml")
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert main(["plan", "--config", "training={epochs: 1, epochs: 2}"]) == 1
    assert "training.epochs is given twice" in capsys.readouterr().err


@pytest.fixture
def repeated():
    """Options that ask for two seeds of stft, on a CPU and without final models."""
    Path("a.yaml").write_text("systems: [stft]\nseeds: 9\ndevice: cuda")
    Path("b.yaml").write_text("device: cpu")
    pairs = ["--config", "seeds=2", "final_models=true"], ["-C", "final_models=false"]
    return [*pairs[0], "--configfile=a.yaml", *pairs[1], "--configfile", "b.yaml"]


@pytest.mark.parametrize("program", [["emolet", "run"], SNAKEMAKE])
def test_a_run_honours_repeated_options_in_order(program, repeated):
    done = run(*program, "-d", "work", "--cores=4", *repeated, "-nC", "threads=3")
    assert done.returncode == 0, done.stderr
    assert re.findall(r"system=(\w+), seed=(\d)", done.stdout).count(("stft", "1")) == 1
    assert re.search(r"train_cell +2\n", done.stdout) and "threads: 3" in done.stdout
    assert "collect_model" not in done.stdout and "gpu=1" not in done.stdout


def test_plan_and_status_honour_them_too(repeated, capsys):
    assert main(["plan", "--no-probe", *repeated]) == main(["status", *repeated]) == 0
    output = capsys.readouterr().out
    assert "To run: 2 of 2 cells, and" in output and "all 0 0 0 0 0 2" in " ".join(output.split())


@pytest.mark.parametrize(
    ("config", "meant"),
    [
        ({"without": ["ravdes"]}, "ravdess"),
        ({"without": ["call"], "corpora": {"calls": {"path": "."}}}, "calls"),
        ({"corpora": {"ravdes": {"folds": 3}}}, "ravdess"),
        ({"corpora": {"iemocpa": {"path": None}}}, "iemocap"),
        ({"corpora": {"EMO-DB": {"path": "."}}}, "emodb"),
        ({"corpora": {"edomb": {"path": "."}, "emodb": {"folds": 10}}}, "emodb"),
        ({"corpora": {"ravdes": {"reader": "ravdess", "path": "."}}}, "ravdess"),
        ({"corpora": {"fssd": {"path": "."}}, "measuring": {"robustness": {"datasets": ["fsdd"]}}}, "fsdd"),
    ],
)
def test_a_misspelt_dataset_gets_the_nearest_name(config, meant):
    with pytest.raises(InputError, match=f"config key {next(iter(config))}.*did you mean '{meant}'"):
        read_datasets(Study.parse({"datasets": ["emodb", "ravdess"]} | config))


def test_a_study_may_list_more_corpora_than_it_uses():
    corpora = {name: {"path": "."} for name in ("emodb2", "emovo", "my_ravdess", "calls_a", "calls_b")}
    corpora |= {f"emodb_{folds}fold": {"reader": "emodb", "folds": folds} for folds in (5, 10)}
    corpora |= {"iemocap": {"path": None}, "ravdess_telephone": {"folds": 3}, "nspl": {"reader": "table"}}
    datasets, without = ["emodb", "ravdess", "calls_a", "emodb_10fold"], ["ravdess", "tedlium", "nspl"]
    _refuse_misspelt_names(Study.parse({"datasets": datasets, "corpora": corpora, "without": without}))
