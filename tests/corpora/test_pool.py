"""Pools of datasets: their classes, names and splits, and training on them."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

import emolet
from emolet.config.measures import MEASURES
from emolet.corpora.builtin import banglaser, cremad, emodb, ravdess
from emolet.corpora.clips import Clips
from emolet.corpora.compatibility import shared_classes
from emolet.corpora.pool import open_clips, write_pool
from emolet.corpora.splits import make_pool_split
from emolet.errors import InputError
from emolet.measures.trained_cell import write_measure
from emolet.store.model_file import read_model
from emolet.training import features as feature_files
from emolet.training.cell import train_cell
from emolet.training.examples import Batch
from emolet.training.features import read_examples, write_features
from emolet.training.gan.generation import write_generated
from tests.small_corpus import assert_same_weights, clips_of, tiny_system, write_corpus
from tests.tiny_encoders import save_whisper

CPU = torch.device("cpu")
LABELS = {
    "a": ("sad", "happy", "angry"),
    "b": ("Sadness", "happiness", "anger"),
    "c": ("sad", "bored", "ANGRY"),
}


def decoded(table, folder, **settings):
    clips_of(table, folder, speech=False, **settings)
    return folder


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """Their clips and speakers have the same names."""
    root = tmp_path_factory.mktemp("datasets")
    return {
        name: decoded(write_corpus(root / name / "files", 4, 2, seed, labels), root / name)
        for seed, (name, labels) in enumerate(LABELS.items())
    }


def pool_of(datasets, folder, classes=None):
    write_pool({name: (own, own) for name, own in datasets.items()}, classes, folder)
    return pd.read_parquet(folder / "manifest.parquet")


def caches_of(system, datasets, folder):
    caches = {name: folder / name / "features.parquet" for name in datasets if system.cached}
    for name, path in caches.items():
        write_features(system.cached, Clips(datasets[name]), path, system.training.degradation)
    return caches or None


def train_without_c(system, datasets, folder):
    split = make_pool_split(pool_of(datasets, folder), "cross_corpus", "c", 0)
    clips, caches = (
        open_clips(list(datasets.values()), folder, split, "train"),
        caches_of(system, datasets, folder),
    )
    generated = None
    if system.gan.method != "none":
        generated = folder / "gan/generated.parquet"
        files = generated, folder / "gan/statistics.parquet"
        inputs = clips.manifest, split, caches, CPU
        write_generated(system.gan, system.cached, 0, *inputs, *files, print, system.training.degradation)
    train_cell(system, 0, clips, split, caches, generated, CPU, folder, {"seed": 0}, print)
    return clips, split, caches


def test_the_published_corpora_share_one_vocabulary():
    labels = {
        "emodb": emodb.EMOTIONS.values(),
        "ravdess": ravdess.EMOTIONS,
        "cremad": cremad.EMOTIONS.values(),
    }
    assert shared_classes(labels) == ["angry", "disgusted", "fearful", "happy", "neutral", "sad"]
    assert shared_classes(labels | {"bangla": banglaser.EMOTIONS.values()}) == [
        "angry",
        "happy",
        "neutral",
        "sad",
    ]
    assert shared_classes(labels, ["Sadness", "anger"]) == ["angry", "sad"]


def test_a_pool_has_the_shared_classes_and_keeps_namesakes_apart(datasets, tmp_path):
    manifest = pool_of(datasets, tmp_path)
    assert manifest["label"].value_counts().to_dict() == {"sad": 24, "angry": 24}
    assert (
        manifest["clip_id"].is_unique and manifest["speaker"].nunique() == manifest["group"].nunique() == 12
    )
    assert set(Clips(datasets["b"], datasets["b"]).manifest["label"]) == set(LABELS["b"])


@pytest.mark.parametrize(
    ("protocol", "dataset", "tested"),
    [("cross_corpus", "b", "b"), ("single_corpus", "b", "ac"), ("final", "", "")],
)
def test_whole_corpora_are_tested_and_the_others_validate(datasets, tmp_path, protocol, dataset, tested):
    manifest = pool_of(datasets, tmp_path)
    split = make_pool_split(manifest, protocol, dataset, 1)
    parts = split.groupby(split["clip_id"].str[0])["part"].agg(set).to_dict()
    assert parts == {name: {"test"} if name in tested else {"train", "validation"} for name in "abc"}
    assert split.groupby("speaker")["part"].nunique().max() == 1
    assert split.equals(make_pool_split(manifest.sample(frac=1, random_state=0), protocol, dataset, 1))


def test_a_pool_reads_each_datasets_own_files_in_every_view(datasets, tmp_path, monkeypatch):
    system = tiny_system("stft")
    manifest, caches = pool_of(datasets, tmp_path), caches_of(system, datasets, tmp_path)
    clips = open_clips(list(datasets.values()), tmp_path, make_pool_split(manifest, "final", "", 0), "train")
    monkeypatch.setattr(feature_files, "_MOST_BYTES_IN_MEMORY", 0)
    degradation = system.training.degradation
    for reading, files in ((system, caches), (tiny_system("lfst"), None)):
        pooled = read_examples(reading, clips, files, 160, CPU, degradation)
        for name, folder in datasets.items():
            own = Clips(folder, folder)
            alone = read_examples(reading, own, files and files[name], 160, CPU, degradation)
            rows = np.flatnonzero(manifest["dataset"] == name)
            own_rows = pd.Index(f"{name}/" + own.manifest["clip_id"]).get_indexer(
                manifest["clip_id"].iloc[rows]
            )
            for views in (None, rows % 3):
                ours, theirs = (
                    examples.inputs(Batch(at, 0 * at, examples.frames[at], views=views))
                    for examples, at in ((pooled, rows), (alone, own_rows))
                )
                assert torch.equal(*((one.cached.values if files else one[0]) for one in (ours, theirs)))
    mapped = [part.ctypes.data for part in clips.audio.parts if isinstance(part, np.memmap)]
    assert [part.data_ptr() for part in (pooled.waveforms.data, *pooled.waveforms.added)] == mapped


SYSTEMS = {
    "lfst": {"training": {"epochs": 2}},
    "svm": {"frontend": {}},
    "dual_stream": {"training": {"epochs": 2}, "gan": {"steps": 4, "extra": 0.3}},
    "whisper": {},
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_test_corpus_has_no_say_and_gets_the_models_predictions(datasets, tmp_path, name):
    changes = SYSTEMS[name]
    if name == "whisper":
        save_whisper(tmp_path / "encoder")
        changes = {"frontend": {"encoder": str(tmp_path / "encoder")}}
    system = tiny_system(name, **changes)
    clips, split, caches = train_without_c(system, datasets, tmp_path / "one")
    other = write_corpus(tmp_path / "files", 3, 1, 9, ("angry", "sad", "calm"))
    train_without_c(
        system, datasets | {"c": decoded(other, tmp_path / "c", telephone=True)}, tmp_path / "other"
    )
    assert_same_weights(tmp_path / "one", tmp_path / "other")
    cards = [read_model(tmp_path / folder / "model.safetensors")[1] for folder in ("one", "other")]
    assert cards[0].model_dump(exclude={"provenance"}) == cards[1].model_dump(exclude={"provenance"})

    stored = pd.read_parquet(tmp_path / "one/predictions.parquet").set_index("clip_id")
    assert len(stored) == 16 and set(stored.index.str[0]) == {"c"}
    fresh = emolet.load(tmp_path / "one/model.safetensors").predict_file(datasets["c"] / "files/3-2-1.wav")
    assert fresh["p_angry"].item() == pytest.approx(stored.loc["c/3-2-1", "p_angry"], abs=1e-3)

    for measure, kind in MEASURES.items():
        if (settings := kind()).applies(system) and (measure != "robustness" or name == "lfst"):
            path = tmp_path / f"{measure}.parquet"
            write_measure(settings, tmp_path / "one", clips, split, caches, {}, [], "cpu", path)
            table = pd.read_parquet(path)
            assert len(table) and all(clip.startswith("c/") for clip in table.get("clip_id", []))


@pytest.mark.parametrize(
    ("change", "evidence"),
    [("renamed", "the same audio"), ("spans", "the same files"), ("quieter", "the same names and lengths")],
)
def test_a_corpus_under_another_name_is_refused(datasets, tmp_path, change, evidence):
    source = datasets["a"] / "files"
    files = shutil.copytree(source, tmp_path / "files")
    table = pd.read_csv(files / "labels.csv")
    if change == "renamed":
        table = pd.read_csv(write_corpus(files, 4, 2, 7, LABELS["a"]))
        shutil.copy(source / "0-0-0.wav", files / "1-0-1.wav")
    elif change == "spans":
        table = table.assign(file=[source / name for name in table["file"]], start=0.01, end=0.2)
    else:
        for file in files.glob("*.wav"):
            soundfile.write(file, 0.5 * soundfile.read(file)[0], 8000)
    table.to_csv(files / "labels.csv", index=False)
    with pytest.raises(InputError, match=f"test on copy after training on a, but .*{evidence}"):
        pool_of({"a": datasets["a"], "copy": decoded(files / "labels.csv", tmp_path / "copy")}, tmp_path)


def test_other_sample_rates_are_refused_with_the_way_on(datasets, tmp_path):
    wide = decoded(datasets["b"] / "files/labels.csv", tmp_path / "wide", sample_rate=16000)
    with pytest.raises(InputError, match=r"8000 for a, 16000 for wide.*`sample_rate: 8000`"):
        pool_of({"a": datasets["a"], "wide": wide}, tmp_path)
