"""Pretraining as a stage of the workflow."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import emolet
from emolet.config.study import Study
from emolet.encoders.weights import read_header
from emolet.errors import InputError
from emolet.pipeline.resources import Requests, placement
from tests.pipeline.study import STUDY, TABLE, plan_of, rules, run, write_study
from tests.small_corpus import RATE, utterance
from tests.tiny_encoders import save_whisper

ENTRY = {
    "datasets": ["calls"],
    "teacher": {"encoder": "teacher", "layers": [2], "components": 8},
    "frontend": {"bands": 12},
    "width": 64,
    "blocks": 2,
    "steps_per_epoch": 2,
    "training": {"epochs": 2, "batch_size": 4, "crop_seconds": 0.4},
}
PRETRAINING = {
    "corpora": STUDY["corpora"] | {"calls": {"reader": "unlabelled", "path": "my calls"}},
    "datasets": ["mine"],
    "pretraining": {"taught": ENTRY},
    "systems": ["taught"],
}


@pytest.fixture
def folder(small_corpus, tmp_path, monkeypatch):
    shutil.copytree(small_corpus.parent, tmp_path / "my corpus")
    (tmp_path / "my calls").mkdir()
    for seed, style in enumerate(["angry", "happy", "neutral"]):
        soundfile.write(tmp_path / f"my calls/{style}.wav", np.tile(utterance(style, seed), 3), RATE)
    save_whisper(tmp_path / "teacher")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_study_pretrains_on_unlabelled_recordings_and_another_uses_its_weights(folder):
    write_study(folder, **PRETRAINING)
    output = run(folder)
    assert {"cut_pieces", "cache_targets", "pretrain", "collect_weights"} < set(rules(output))
    assert "taught (pretrained)" in output and pd.read_csv(TABLE)["pretrained"].tolist() == [True]
    assert "Nothing to be done" in run(folder)

    own = {"base": "taught", "frontend": {"weights": "results/weights/taught.safetensors"}}
    later = plan_of(**PRETRAINING | {"definitions": {"own": own}, "systems": ["own"]})
    assert {job.rule for job in later.missing(later.cells)} == {"cache_features", "train_cell"}
    shutil.rmtree("results/pretrained")
    assert len(emolet.load("results/models/mine/taught.safetensors").predict_file("my corpus/0-0-0.wav")) == 1

    # Its top frequency lies above Nyquist, which only the job can know.
    doomed = ENTRY | {"frontend": {"kind": "logmel", "f_max": 9000}}
    write_study(folder, **PRETRAINING | {"pretraining": {"taught": doomed}})
    assert "f_max" in run(folder, "weights", status=1)
    assert not list(folder.glob("results/weights/*"))


def test_one_entry_continues_from_another(folder):
    entries = {"later": ENTRY | {"start": "taught", "datasets": ["mine"]}, "taught": ENTRY}
    write_study(folder, **PRETRAINING | {"pretraining": entries})
    run(folder, "weights")
    header = read_header(folder / "results/weights/later.safetensors")
    assert [corpus["dataset"] for corpus in header["card"]["heard"]] == ["calls", "mine"]
    assert list(header["start"]["amounts"]) == ["calls"]

    def runs(**changes):
        entry = ENTRY | {"start": "first.safetensors"}
        return plan_of(**PRETRAINING | {"pretraining": {"taught": entry}}, **changes).weights

    shutil.copy("results/weights/taught.safetensors", "first.safetensors")
    before = runs()
    shutil.copy("results/weights/later.safetensors", "first.safetensors")
    with pytest.raises(InputError, match="taught heard mine"):
        runs()
    assert runs(frontend={"allow_heard": True}) != before


def test_an_edit_reruns_only_the_stages_that_it_decides(folder):
    def changed(**changes):
        before, after = (
            plan_of(**PRETRAINING | {"pretraining": {"taught": ENTRY | c}}) for c in ({}, changes)
        )
        return {after.jobs[marker].rule for marker in after.jobs.keys() - before.jobs.keys()}

    student = {"pretrain", "cache_features", "train_cell", "measure_cell"}
    assert changed(frontend={"kind": "logmel"}) == changed(datasets={"calls": {"weight": 2}}) == student
    assert changed(teacher=ENTRY["teacher"] | {"layers": [1]}) == student | {"cache_targets"}
    assert changed(datasets={"calls": {"speeds": [0.9]}}) == student | {"cache_targets", "cut_pieces"}


def test_weights_are_not_scored_on_a_corpus_that_they_heard(folder):
    heard = PRETRAINING | {"pretraining": {"taught": ENTRY | {"datasets": ["mine"]}}}
    with pytest.raises(InputError, match="taught heard mine in pretraining"):
        plan_of(**heard)
    assert plan_of(**heard, frontend={"allow_heard": True}).cells

    telephone = {"pretraining": {"taught": ENTRY | {"datasets": ["emodb"]}}, "datasets": ["emodb_telephone"]}
    with pytest.raises(InputError, match="taught heard emodb_telephone"):
        plan_of(**PRETRAINING | telephone)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"datasets": ["calls"]}, "calls has no labels"),
        ({"pretraining": {"taught": ENTRY | {"start": "taught"}}}, "starts from its own weights"),
        ({"pretraining": {"taught": ENTRY | {"start": "lost"}}}, "no weights in lost"),
        ({"pretraining": {"taught": ENTRY | {"start": "lfst_pretrained"}}}, "set `frontend` as it is there"),
        ({"pretraining": {"taught": ENTRY | {"datasets": ["kremad"]}}}, "did you mean 'cremad'"),
        ({"pretraining": {"lfst": ENTRY}, "systems": ["lfst"]}, "is a system already"),
        (
            {"definitions": {"x": {"base": "taught", "frontend": {"weights": "lost"}}}, "systems": ["x"]},
            "no weights in lost",
        ),
    ],
)
def test_mistakes_are_named_before_any_work(change, message, folder):
    with pytest.raises(InputError, match=message):
        plan_of(**PRETRAINING | change)


def test_on_a_cluster_the_teacher_and_the_student_ask_for_a_gpu(folder):
    changes = PRETRAINING | {"device": "cuda"}
    study, plan = Study.parse(STUDY | changes), plan_of(**changes)
    jobs = plan.missing(plan.weights.values())
    assert [job.rule for job in jobs if "gpu" in placement(study, job.rule)] == ["cache_targets", "pretrain"]
    assert all(10 < Requests(study, plan).minutes(job) < 60 for job in jobs)
