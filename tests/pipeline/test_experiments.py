"""What a study plans for sweeps, loso, numbers of folds and attributes. The tutorial's test runs a sweep."""

import json
from pathlib import Path

import pandas as pd
import pytest

from emolet.config.study import Study
from emolet.corpora.attributes import write_attributes
from emolet.corpora.splits import make_split
from emolet.errors import InputError
from emolet.store.model_file import read_contents
from emolet.training.final_model import collect_model
from tests.pipeline.study import TABLE, plan_of, run, write_study
from tests.small_corpus import clips_of, tiny_system, train, write_corpus

DECAY = {"training.weight_decay": [0.01, 0.2]}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_corpus(Path("my corpus"), takes=1)


def test_a_sweep_reaches_the_systems_that_have_the_setting_and_leave_it_open():
    definitions = {
        "fixed": {"base": "lfst", "frontend": {"orders": 2}},
        "own": {
            "base": "stft",
            "sweep": {"training": {"weight_decay": ["1e-3", 0.001]}, "recipe": ["paper"]},
        },
        "heir": {"base": "own"},
    }
    study = Study.parse({"sweep": DECAY | {"frontend.orders": ["3", "5"]}, "definitions": definitions})
    assert len(study.points("lfst")) == 4 and list(study.points("svm")) == ["svm"]
    for name in ("stft", "fixed"):
        assert list(study.points(name)) == [f"{name}+weight_decay=0.01", f"{name}+weight_decay=0.2"]
    (point,) = study.points("heir").values()
    assert point == {"training.weight_decay": 0.001, "recipe": "paper"}
    expected = Study(recipe="paper", training={"weight_decay": 0.001}).system("stft")
    assert study.system("heir", point=point) == expected


def test_a_swept_option_leaves_the_others_and_any_value_can_name_a_folder():
    model = {"kind": "custom", "import_path": "a:B", "options": {"depth": 2, "sizes": [1]}}
    own = {"base": "stft", "model": model, "sweep": {"model.options.sizes": [[4, 8], "../a b"]}}
    study = Study.parse({"definitions": {"own": own}})
    points = study.points("own")
    assert len(points) == 2 and all(name.removeprefix("own+sizes=").isalnum() for name in points)
    assert study.system("own", point=next(iter(points.values()))).model.options == {
        "depth": 2,
        "sizes": [4, 8],
    }
    assert study.system("own").model.options == model["options"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"weight_decay": [1]}, "as in training.weight_decay"),
        ({"trainig.epochs": [1]}, "did you mean 'training'"),
        ({"training.weight_decy": [1]}, "did you mean 'weight_decay'"),
        ({"training.epochs": 3}, "needs a list"),
        ({"training.epochs": []}, "needs a list"),
        ({"training.epochs": [3, -1]}, r"sweep\.training\.epochs: .*not -1"),
        ({"recipe": ["papr"]}, r"sweep\.recipe"),
        ({"model.adapt": [True, False]}, "cannot be swept"),
        ({"model.gamma": [1, 2]}, "model.gamma reaches no system"),
        ({"gan.steps": [1, 2]}, "reaches no system"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_work(sweep, message):
    with pytest.raises(InputError, match=message):
        plan_of(sweep=sweep)


def test_another_value_trains_only_its_own_cells():
    two, three = plan_of(sweep=DECAY), plan_of(sweep={"training.weight_decay": [0.01, 0.05, 0.2]})
    assert (len(two.cells), len(three.cells)) == (8, 12) and set(two.jobs) < set(three.jobs)
    for entry, marker in zip(json.loads(two.cell_list()), two.cells, strict=True):
        trained = json.loads(two.jobs[marker].params["settings"])["training"]["weight_decay"]
        assert entry["point"] == {"training.weight_decay": trained}


def test_the_final_model_and_its_calibration_come_from_the_points_best_on_validation(clips, tmp_path):
    rates = {"idle": 1e-9, "good": 0.01}
    systems = {
        name: tiny_system("stft", "clean", training={"learning_rate": rate}) for name, rate in rates.items()
    }
    cells = [train(system, clips, tmp_path / name / "seed0-abc") for name, system in systems.items()]
    for cell in cells:
        record = json.loads((cell / "cell.json").read_text())
        record["provenance"]["protocol"] = "speaker"
        (cell / "cell.json").write_text(json.dumps(record))
    headers = []
    for given in (cells, cells[1:]):
        collect_model(given, cells[0] / "predictions.parquet", given, "", tmp_path / "final.safetensors")
        headers.append(read_contents(tmp_path / "final.safetensors").header)
    assert headers[0] == headers[1] and headers[0]["system"]["training"]["learning_rate"] == 0.01


def test_numbers_of_folds_share_their_audio_and_their_final_model():
    plan = plan_of(folds=[2, 5], systems=["stft"])
    assert set(plan.cells) == {
        cell for folds in (2, 5) for cell in plan_of(folds=folds, systems=["stft"]).cells
    }
    assert plan.cells == plan_of(systems=["stft"], grids={"a": {}, "b": {"folds": 5}}).cells
    assert [job.rule for job in plan.jobs.values()].count("cache_features") == 1
    assert list(map(len, plan.folds.values())) == [5]


@pytest.mark.parametrize("folds", [5, 4])
def test_loso_tests_each_speaker_once_and_keeps_linked_ones_together(folds, table, tmp_path):
    if folds == 4:
        table.write_text(table.read_text().replace(",s4", ",S3"))
    plan = plan_of(protocols=["loso"], systems=["stft"])
    assert len(plan.cells) == folds
    manifest = clips_of(table, tmp_path / "clips", speech=False).manifest
    tested = []
    for seed in range(folds):
        split = make_split(manifest, "loso", folds, seed)
        parts = split.groupby(split["speaker"].str.lower())["part"].agg(set).map("".join)
        assert set(parts) == {"train", "validation", "test"}
        tested += parts.index[parts == "test"].tolist()
    assert sorted(tested) == [f"s{number}" for number in range(folds)]
    with pytest.raises(InputError, match=f"folds: {folds}"):
        make_split(manifest, "loso", folds + 1, 0)


def test_loso_needs_speakers_and_counts_those_of_a_download(table):
    assert len(plan_of(datasets=["ravdess"], protocols=["loso"], systems=["stft"]).cells) == 24
    pd.read_csv(table).drop(columns="speaker").to_csv(table, index=False)
    with pytest.raises(InputError, match="`loso` protocol needs to know who speaks"):
        plan_of(protocols=["loso"])


def test_rare_labels_reach_the_splits_and_not_the_features(table):
    rare = {"corpora": {"mine": {"manifest": str(table), "rare_labels": {"Low": 0.1}}}}
    plans = plan_of(), plan_of(**rare)
    shared = {plans[0].jobs[marker].rule for marker in plans[0].jobs.keys() & plans[1].jobs.keys()}
    assert shared == {"decode_audio", "prepare_clips", "cache_features"}

    write_study(Path(), **rare, systems=["stft"], folds=5, seeds=1)
    run(Path(), TABLE)
    splits = pd.read_parquet("results/tables/splits.parquet")
    assert splits["part"].value_counts().to_dict() == {"train": 7, "validation": 3, "test": 3, "unused": 2}


def test_other_columns_rerun_only_their_own_job(table, tmp_path):
    plans, rows = [plan_of()], pd.read_csv(table)
    for age in ("031", "32"):
        rows.assign(age=age, clip_id="x").to_csv(table)
        plans.append(plan_of())
    plain, first, second = plans
    assert not plain.attributes and first.attributes != second.attributes
    assert set(first.jobs) - set(plain.jobs) == {first.attributes["mine"]} and first.wanted == second.wanted
    write_attributes(second.datasets["mine"].corpus, None, tmp_path)
    listed = pd.read_parquet("attributes.parquet")
    assert listed.iloc[0].to_dict() == {"clip_id": "0-0-0", "age": "32", "clip_id (table)": "x"}


def test_librispeech_takes_genders_from_its_list(record, tmp_path):
    for name in ("19/198/19-198-0000", "26/495/26-495-0000"):
        record(f"books/LibriSpeech/dev-clean/{name}.flac")
    lines = (
        ";ID |SEX| SUBSET |MINUTES| NAME\n19 | F | dev-clean | 25.19 | A\n26 | M | dev-clean | 25.08 | |B|\n"
    )
    Path("books/LibriSpeech/SPEAKERS.TXT").write_text(lines)
    plan = plan_of(corpora={"librispeech": {"path": "books"}}, protocols=["official"])
    write_attributes(plan.datasets["librispeech"].corpus, None, tmp_path)
    assert plan.attributes and pd.read_parquet("attributes.parquet")["gender"].tolist() == ["female", "male"]
