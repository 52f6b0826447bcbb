import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from emolet.config.system import System
from emolet.errors import InputError
from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.publishing import publish
from emolet.report.result_tables import write_tables
from emolet.store.cells import FORMAT_VERSION
from emolet.store.privacy import Openness
from emolet.store.published import read_published
from tests.evaluation.study import corpus
from tests.report.full_study import HOME, write_full_study

TWO = {"stft": 0.6, "lfst": 0.8}
COMMITTED = Path(__file__).parents[2] / "results/published"
STORED = Path(__file__).with_name("stored")


def study(root, systems=TWO, manifest=None, **options):
    return write_full_study(root, systems, manifest, **{"seeds": 2, "reader": "emodb"} | options)


def entries(root):
    return [cell.entry for cell in read_published(root)]


def contents(root):
    return {file.relative_to(root): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def test_published_cells_give_the_studys_own_tables(tmp_path):
    cells = study(tmp_path / "study", diverged=[("stft", 0)], simulated=True)
    assert "4 added" in publish(cells, tmp_path / "published")
    write_tables(cells, tmp_path / "own")
    shutil.rmtree(tmp_path / "study")
    write_tables(entries(tmp_path / "published"), tmp_path / "again")
    for name in ("table3.csv", "table3.tex", "differences.csv", "mcnemar.csv"):
        assert (tmp_path / "own" / name).read_text() == (tmp_path / "again" / name).read_text()
    assert pd.read_csv(tmp_path / "again/cells.csv")["model"].isna().all()


def test_nothing_of_the_machine_the_audio_or_the_weights_is_published(tmp_path):
    root, settings = tmp_path / "published", {"lfst": {"frontend": {"name": f"{HOME}/whisper-base"}}}
    cells = study(tmp_path / "a", settings=settings) + study(
        tmp_path / "b", dataset="other", reader="ravdess"
    )
    publish(cells, root, dict.fromkeys(["corpus", "other"], Openness.AUDIO))
    for file in contents(root):
        assert file.suffix in (".json", ".csv", ".txt", ".parquet")
        text = (
            pd.read_parquet(root / file).to_csv() if file.suffix == ".parquet" else (root / file).read_text()
        )
        assert not any(path in text for path in ("some one", "/mnt", str(tmp_path))), file
    assert (root / "corpus/check.txt").read_text().startswith("duplicates: 00-000.wav, b.wav")
    credit = json.loads((root / "other/corpus.json").read_text())
    assert credit["licence"] == "CC BY-NC-SA 4.0" and "Livingstone" in credit["credit"]


@pytest.mark.parametrize(
    ("reader", "known", "expected"),
    [
        ("emodb", {"corpus": Openness.AUDIO}, {"example", "anatomy", "new"}),
        ("ravdess", {"corpus": Openness.AUDIO}, {"anatomy", "new"}),
        ("emodb", {"corpus": Openness.NAMES}, set()),
        ("emodb", {"corpus": Openness.PRIVATE}, set()),
        ("emodb", {}, set()),
    ],
)
def test_speech_and_names_are_published_only_as_far_as_they_are_public(tmp_path, reader, known, expected):
    (cell,) = study(
        tmp_path / "study", {"lfst": 0.8}, corpus(5, 107), reader=reader, seeds=1, protocol="random"
    )
    cell.attachments["anatomy"] = cell.attachments["new"] = cell.attachments["example"]
    said = publish([cell], tmp_path / "published", known)
    (published,) = entries(tmp_path / "published")
    assert set(published.attachments) == {"cost", "robustness"} | expected
    assert ("the measure anatomy" in said) == ("anatomy" not in expected)
    assert published.manifest.with_name("check.txt").exists() == bool(expected)
    named = any(known.values())
    assert ("00-000" in set(pd.read_parquet(published.manifest)["clip_id"])) == named
    assert ("licence" in published.manifest.with_name("corpus.json").read_text()) == named


@pytest.mark.parametrize("other", list(Openness))
def test_another_dataset_is_not_public_for_having_a_built_in_name(tmp_path, other):
    cells = study(tmp_path / "study", seeds=1)
    publish(cells, tmp_path / "published", {"corpus": Openness.AUDIO, "demo": other})
    rows = pd.read_parquet(entries(tmp_path / "published")[0].attachments["robustness"])
    assert ("demo" in set(rows["other_dataset"])) == (other != Openness.PRIVATE)


def test_a_corpus_of_ones_own_is_published_without_names_and_gives_the_same_tables(tmp_path):
    manifest = corpus([f"secret{number}" for number in range(5, 15)])
    manifest["group"] = manifest["speaker"].replace("secret5", "secret call")
    cells, root = study(tmp_path / "study", TWO, manifest, reader="table"), tmp_path / "published"
    for cell in cells:
        rows = pd.read_parquet(cell.attachments["robustness"])
        rows.replace({"demo": "calls"}).to_parquet(cell.attachments["robustness"])
    publish(cells[:1], root)
    said = publish(cells, root)
    assert "only by number" in said and "robustness on calls" in said
    for file in contents(root):
        path = root / file
        assert "secret" not in (
            pd.read_parquet(path).to_csv() if file.suffix == ".parquet" else path.read_text()
        )
    write_tables(cells, tmp_path / "own")
    write_tables(entries(root), tmp_path / "again")
    for name in ("table3.csv", "differences.csv", "mcnemar.csv"):
        assert (tmp_path / "own" / name).read_text() == (tmp_path / "again" / name).read_text()
    (comparison,) = read_comparisons(entries(root))
    assert set(comparison.attached("robustness", "lfst")["clip_id"]) == set(comparison.predictions["clip_id"])


def test_cells_and_measures_arrive_a_few_at_a_time(tmp_path):
    cells, root = study(tmp_path / "study"), tmp_path / "published"
    publish(cells, tmp_path / "at once")
    waiting = [replace(cell, folder=tmp_path / "nowhere") for cell in cells]
    assert "4 not finished yet" in publish(waiting, root) and not root.exists()
    unmeasured = replace(cells[0], attachments={"cost": tmp_path / "missing.parquet"})
    assert "1 added, 3 not finished yet" in publish([unmeasured, *waiting[1:]], root)
    assert "1 given new measures, 3 added" in publish(cells, root)
    assert "4 there already" in publish(cells, root)
    assert contents(root) == contents(tmp_path / "at once")


def test_another_run_of_a_published_cell_changes_nothing(tmp_path):
    root = tmp_path / "published"
    publish(study(tmp_path / "first", seeds=1), root)
    before, again = contents(root), study(tmp_path / "second", dict.fromkeys(TWO, 1), seeds=1)
    for cell in again:
        record = cell.folder / "cell.json"
        record.write_text(record.read_text().replace("0123456789ab", "ba9876543210"))
    assert "2 kept as published" in publish(again, root)
    assert contents(root) == before


def test_two_machines_merge_by_copying(tmp_path):
    cells = study(tmp_path / "study")
    publish(cells, tmp_path / "together")
    publish(cells[::3], tmp_path / "here")
    publish(cells[1:3], tmp_path / "there")
    shutil.copytree(tmp_path / "there", tmp_path / "here", dirs_exist_ok=True)
    assert contents(tmp_path / "here") == contents(tmp_path / "together")


@pytest.mark.parametrize(
    ("change", "message", "folder"),
    [
        (
            {"settings": {"lfst": {"training": {"epochs": 9}}}},
            "training.epochs is 9, not 4",
            "corpus/speaker/lfst",
        ),
        ({"manifest": corpus()[::-1]}, "another split for seed 0", "corpus/speaker"),
        ({"manifest": corpus(classes=("a", "b"))}, "other clips, labels or preprocessing", "corpus"),
    ],
)
def test_an_unlike_study_is_refused_until_the_named_folder_is_deleted(tmp_path, change, message, folder):
    root = tmp_path / "published"
    publish(study(tmp_path / "first", seeds=1), root)
    before, unlike = contents(root), study(tmp_path / "second", **change)
    with pytest.raises(InputError, match=message) as error:
        publish(unlike, root)
    assert f"delete {root / folder} and" in str(error.value) and contents(root) == before

    publish(unlike[2:], tmp_path / "merged")
    shutil.copytree(root, tmp_path / "merged", dirs_exist_ok=True)
    if "split" not in message:  # Splits of different seeds have nothing to disagree on.
        with pytest.raises(InputError, match=r"must agree|unlike studies were merged"):
            read_published(tmp_path / "merged")

    shutil.rmtree(root / folder)
    publish(unlike, root)
    assert len(read_comparisons(entries(root))[0].records) == 4


def test_a_split_that_a_merge_overwrote_is_found(tmp_path):
    root = tmp_path / "published"
    publish(study(tmp_path / "study"), root)
    shutil.copy(root / "corpus/speaker/split1.parquet", root / "corpus/speaker/split0.parquet")
    with pytest.raises(InputError, match=r"seed0 was not trained on .*split0.parquet"):
        read_published(root)


def test_cells_of_every_format_still_open():
    """Real cells on EMO-DB. Never rewrite them: a new format adds a system of its own."""
    versions = {json.loads(file.read_text())["format_version"] for file in STORED.rglob("cell.json")}
    (comparison,) = read_comparisons(entries(STORED))
    assert versions == set(range(1, FORMAT_VERSION + 1))
    expected = {"stft": (58, 40), "lfst": (66, 40), "logmel": (49, 4), "morlet": (45, 4), "superlet": (48, 4)}
    expected |= {"leaf": (51, 4), "ktransform": (33, 2)}
    for system, (right, epochs) in expected.items():
        tested = comparison.predictions_of(system)
        assert (tested["label"] == tested["predicted"]).sum() == right
        assert System.parse(comparison.settings(system)).frontend.kind == system
        assert len(comparison.stored("history.csv", system)) == epochs


def test_the_committed_cells_open_and_stay_small():
    assert read_comparisons(entries(COMMITTED))
    assert sum(map(len, contents(COMMITTED).values())) < 25e6
    assert {file.suffix for file in contents(COMMITTED)} <= {".md", ".json", ".csv", ".txt", ".parquet"}
