import json
from pathlib import Path

import pytest
import yaml

from emolet import InputError
from emolet.config.study import Study
from emolet.config.system import System
from emolet.pipeline.plan import plan_study

ROOT = Path(__file__).parents[2]
STUDIES = sorted([*ROOT.glob("config/*.yaml"), *ROOT.glob("config/published/*.yaml")])


def cells(**config):
    plan = plan_study(Study.parse(config))
    return [plan.jobs[marker] for marker in plan.cells]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sytems": ["lfst"]}, "did you mean 'systems'"),
        ({"systems": ["lsft"]}, "did you mean 'lfst'"),
        ({"datasets": ["emo_db"]}, "did you mean 'emodb'"),
        ({"protocols": ["speakers"]}, "did you mean 'speaker'"),
        ({"training": {"epoch": 3}}, "training.*did you mean 'epochs'"),
        ({"training": {"epochs": 0}}, "training.epochs"),
        ({"frontend": {"order": 3}}, "did you mean 'orders'"),
        ({"model": {"time_kernel": 4}}, "odd"),
        ({"seeds": "many"}, "seeds"),
        ({"systems": []}, "systems"),
        ({"datasets": ["../up"]}, "names a folder"),
        ({"definitions": {"lfst": {"base": "stft"}}}, "built in"),
        ({"definitions": {"a": {"base": "b"}, "b": {"base": "a"}}}, "its own base"),
        (
            {"systems": ["a"], "definitions": {"a": {"base": "stft", "frontend": {"orders": 2}}}},
            "definitions.a.frontend",
        ),
    ],
)
def test_a_mistake_is_named_with_its_key(config, message):
    with pytest.raises(InputError, match=message):
        cells(**config)


def test_strings_from_the_command_line_are_coerced():
    (cell,) = cells(
        systems="lfst",
        seeds="1",
        training={"learning_rate": "1e-3", "crop_seconds": "null"},
        model={"film": "false"},
    )
    system = System.model_validate_json(cell.params["settings"])
    assert system.training.learning_rate == 0.001 and system.model.film is False
    assert system.training.crop_seconds is None


def test_the_demos_settings_reach_no_other_corpus():
    shipped = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    demo, real = cells(**shipped), cells(**shipped | {"datasets": ["emodb"]})
    assert (len(demo), len(real)) == (5 * 3, 5 * 5)
    assert (
        real[0].params["settings"] == Study().system("stft").model_dump_json() != demo[0].params["settings"]
    )


def test_only_the_demos_default_target_adds_a_gan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = yaml.safe_load((ROOT / "config/config.yaml").read_text())

    def gans(plan, markers):
        return [job.title for job in plan.missing(markers) if job.rule == "generate_examples"]

    demo = plan_study(Study.parse(shipped))
    assert gans(demo, demo.wanted) == ["demo (synthetic) final GAN seed 0"] and not gans(demo, demo.cells)
    assert {cell.wildcards["system"] for cell in cells(**shipped)} == {
        "stft",
        "morlet",
        "superlet",
        "leaf",
        "lfst",
    }
    for changes in (
        {"datasets": ["emodb"]},
        {"systems": ["lfst"]},
        {"grids": {"one": {"systems": ["lfst"]}}},
        {"final_models": False},
    ):
        plan = plan_study(Study.parse(shipped | changes))
        assert not gans(plan, plan.wanted)


def test_a_study_of_ones_own_corpus_never_falls_back_to_the_demo(small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {cell.wildcards["dataset"] for cell in cells(corpora={"mine": {"manifest": small_corpus}})} == {
        "mine"
    }


def test_later_layers_win():
    definitions = {
        "wide": {"base": "lfst", "model": {"channels": 64}},
        "old": {"base": "wide", "recipe": "paper"},
    }
    study = Study.parse({"definitions": definitions, "training": {"epochs": 7}, "model": {"channels": 32}})
    old = study.system("old")
    assert (old.training.epochs, old.model.channels, old.model.compression) == (7, 64, "none")
    assert study.system("stft").model.channels == 32


def test_grids_inherit_and_share_their_common_cells():
    grids = {"one": {"systems": ["stft", "lfst"]}, "two": {"protocols": ["speaker", "random"], "seeds": 1}}
    found = [
        (cell.wildcards["protocol"], cell.wildcards["system"], int(cell.wildcards["seed"]))
        for cell in cells(systems=["lfst"], seeds=2, grids=grids)
    ]
    assert sorted(found) == [
        ("random", "lfst", 0),
        *(("speaker", name, seed) for name in ("lfst", "stft") for seed in (0, 1)),
    ]


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_shipped_studies_are_valid_and_survive_the_trip_to_a_job(file):
    study = Study.parse(yaml.safe_load(file.read_text()))
    sent = json.loads(study.model_dump_json(exclude_unset=True))
    received = Study.parse(sent)
    assert list(received.entries()) == list(study.entries())
    for name in {entry.system for entry in study.entries()}:
        assert received.system(name) == study.system(name)
