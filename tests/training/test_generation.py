import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest

import emolet
from emolet.config.study import Study
from emolet.config.training import GANSettings
from emolet.corpora.splits import make_split
from emolet.device import make_reproducible
from emolet.training import loop
from emolet.training.features import read_features, write_features
from emolet.training.gan import adversarial
from emolet.training.gan.adversarial import Adversaries
from emolet.training.gan.diagnostics import Sketch, gan_diagnostics
from emolet.training.gan.generation import shortfalls, write_generated
from emolet.training.gan.networks import NormalScores
from emolet.training.interruption import Interrupted
from tests.small_corpus import assert_same_weights, clips_of, leave_at, tiny_system, train

CPU = torch.device("cpu")
GAN = {"method": "gan", "steps": 8, "width": 8, "extra": 0.5}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


@pytest.fixture(scope="module")
def split(clips):
    return make_split(clips.manifest, "speaker", 3, 0)


def array_system(name="dual_stream", gan=GAN, epochs=3, **model):
    training = {"epochs": epochs, "batch_size": 8}
    return Study.parse({"size": "demo", "training": training, "gan": gan, "model": model}).system(name)


def generate(system, clips, split, folder, device=CPU, report=lambda message: None):
    features, path = folder / "features.parquet", folder / "generated.parquet"
    if not features.exists():
        write_features(system.cached, clips, features)
    statistics = folder / "statistics.parquet"
    write_generated(
        system.gan, system.cached, 0, clips.manifest, split, features, device, path, statistics, report
    )
    return path


@given(st.lists(st.integers(1, 500), min_size=2, max_size=8), st.floats(0, 3))
def test_all_classes_end_equally_large(counts, extra):
    wanted = shortfalls(dict(enumerate(counts)), extra)
    (size,) = {count + wanted[label] for label, count in enumerate(counts)}
    assert size == pytest.approx(max(counts) * (1 + extra), abs=0.5001)
    assert min(wanted.values()) >= 0


def test_normal_scores_are_normal_and_lead_back():
    noise = torch.randn(5000, 4)
    frames = torch.stack([(3 * noise[:, 0]).exp(), noise[:, 1] ** 3, noise[:, 2].relu(), 0 * noise[:, 3]], 1)
    scale = NormalScores(frames)
    scores = scale.scores(frames, torch.rand(frames.shape))
    assert all(kstest(column, "norm").statistic < 0.03 for column in scores.T)
    errors = (scale.values(scores) - frames).abs()
    assert (errors <= 0.05 * frames.abs() + 0.01).float().mean(0).min() > 0.95
    assert torch.equal(
        scale.values(torch.tensor([[-99.0], [99]]).expand(2, 4)), torch.stack(frames.aminmax(dim=0))
    )


def test_the_gan_learns_each_classs_mean_spread_and_correlation(tmp_path):
    labels = np.repeat([0, 1], 200)
    sign, shared = torch.tensor(2.0 * labels - 1).float()[:, None], torch.randn(400, 1)
    real = torch.stack([sign + 0.8 * shared, 0.8 * sign * shared], -1) + 0.3 * torch.randn(400, 4, 2)
    settings = GANSettings(steps=400, width=16, batch_size=64, learning_rate=3e-3)
    gan = Adversaries(settings, real.flatten(0, 1), np.full(400, 4), labels, 0, CPU)
    gan.train(tmp_path / "checkpoint.pt", lambda message: None)
    for label in (0, 1):
        ours, theirs = torch.stack(gan.draw(label, [4] * 500, label)).mean(1), real[labels == label].mean(1)
        torch.testing.assert_close(ours.mean(0), theirs.mean(0), atol=0.25, rtol=0)
        torch.testing.assert_close(ours.std(0), theirs.std(0), atol=0.25, rtol=0)
        assert ours.T.corrcoef()[0, 1] * (2 * label - 1) > 0.6


def test_the_statistics_show_collapse_and_copying():
    real = torch.randn(80, 30)
    kinds = {
        "good": torch.randn(80, 30),
        "collapsed": 0.05 * real,
        "copied": real + 0.01 * torch.randn(80, 30),
    }
    table = gan_diagnostics(
        {name: [Sketch(row[:1], row) for row in real] for name in kinds},
        {name: [Sketch(row[:1], row) for row in rows] for name, rows in kinds.items()},
        ["x"],
    )
    table = table.set_index(["level", "source", "name"]).sort_index()
    usual, made = table.loc["class", "real", "good"], table.xs(("class", "generated"))
    assert usual["diversity"] == pytest.approx(torch.pdist(real).mean() / 30**0.5)
    for column, odd in (("diversity", "collapsed"), ("nearest_real", "copied")):
        assert made[column]["good"] == pytest.approx(usual[column], rel=0.1)
        assert made[column][odd] < 0.1 * usual[column]
    assert made["copies"].to_dict() == {"good": 0, "collapsed": 0, "copied": 1}
    feature = table.loc["feature", "real", "x"]
    assert feature["std"] == pytest.approx(real[:, 0].std(correction=0))
    assert feature["counts"].sum() == 240


def test_real_clips_are_weighted_to_the_generated_mix_of_classes():
    def equal(value, count):
        return [Sketch(torch.tensor([value]), torch.randn(3)) for _ in range(count)]

    real = {"rare": equal(1.0, 2), "common": equal(5.0, 9), "full": equal(9.0, 10)}
    table = gan_diagnostics(real, {"rare": equal(1.0, 8), "common": equal(5.0, 1), "full": []}, ["x"])
    found, expected = table[table["level"] == "feature"], np.array([1] * 8 + [5])
    np.testing.assert_allclose(
        found[["mean", "std", "max"]], [[expected.mean(), expected.std(), 5]] * 2, 1e-6
    )


@pytest.mark.parametrize("method", ["gan", "oversample"])
def test_maps_of_any_length_fill_the_classes_and_train_stee(method, clips, split, tmp_path):
    split = split.copy()
    labels = split["clip_id"].map(clips.manifest.set_index("clip_id")["label"])
    split.loc[split.index[(labels == "low") & (split["part"] == "train")][:3], "part"] = "test"
    system = tiny_system("stft", gan=GAN | {"method": method}, training={"epochs": 1})
    path = generate(system, clips, split, tmp_path)
    rows, trained = pd.read_parquet(path), labels[split["part"] == "train"]
    assert rows["generated"].all()
    assert set(pd.concat([trained, rows["label"]]).value_counts()) == {1.5 * trained.value_counts().max()}
    made, real = (read_features(file, CPU) for file in (path, tmp_path / "features.parquet"))
    assert len(set(made.sizes)) > 3 and made.data.shape[1:] == real.data.shape[1:]
    assert made.data.min() >= 0 and made.data.max() <= real.data.max()
    copies = pd.read_parquet(tmp_path / "statistics.parquet").query("source == 'generated'")["copies"]
    assert set(copies.dropna()) == {method == "oversample"}
    assert len(pd.read_parquet(train(system, clips, tmp_path, split, generated=path) / "predictions.parquet"))


def test_balanced_classes_and_no_extra_add_nothing(clips, split, tmp_path):
    system = array_system(gan=GAN | {"extra": 0})
    path = generate(system, clips, split, tmp_path / "with")
    assert pd.read_parquet(path).empty
    assert_same_weights(
        train(system, clips, tmp_path / "with", split, generated=path), train(system, clips, tmp_path, split)
    )


def test_noise_in_the_test_part_changes_neither_the_gan_nor_the_model(small_corpus, clips, split, tmp_path):
    copy, random = shutil.copytree(small_corpus.parent, tmp_path / "corpus"), np.random.default_rng(0)
    for clip_id in split["clip_id"][split["part"] == "test"]:
        soundfile.write(copy / f"{clip_id}.wav", random.uniform(-0.5, 0.5, 7000), 8000)
    system, folders = array_system(), [tmp_path / "plain", tmp_path / "noisy"]
    for own, folder in zip([clips, clips_of(copy / "labels.csv", tmp_path / "clips")], folders, strict=True):
        train(system, own, folder, split, generated=generate(system, own, split, folder))
    for file, same in (("generated", True), ("statistics", True), ("predictions", False)):
        assert (len({(folder / f"{file}.parquet").read_bytes() for folder in folders}) == 1) == same
    assert_same_weights(*folders)


@pytest.mark.parametrize("device", DEVICES)
def test_the_gan_and_the_policy_resume_exactly(device, clips, split, tmp_path, monkeypatch):
    system, messages = array_system(epochs=5, convergence_change=1, convergence_epochs=2), []
    device, plain, cut = make_reproducible(torch.device(device)), tmp_path / "plain", tmp_path / "cut"
    train(system, clips, plain, split, device=device, generated=generate(system, clips, split, plain, device))

    leave_at(monkeypatch, adversarial, 5)
    with pytest.raises(Interrupted):
        generate(system, clips, split, cut, device)
    assert not (cut / "generated.parquet").exists()
    path = generate(system, clips, split, cut, device, messages.append)
    assert messages[0] == "resuming after step 5" and not (cut / "checkpoint.pt").exists()
    assert path.read_bytes() == (plain / "generated.parquet").read_bytes()

    leave_at(monkeypatch, loop, 7 if device == CPU else 2)
    with pytest.raises(Interrupted):
        train(system, clips, cut, split, device=device, generated=path)
    train(system, clips, cut, split, device=device, generated=path)
    assert_same_weights(plain, cut)
    ours, theirs = (pd.read_csv(folder / "history.csv").drop(columns="seconds") for folder in (plain, cut))
    assert ours.equals(theirs) and ours["converged"].tolist() == [0, 0, 1, 1, 1]


def test_the_papers_rule_ends_training(clips, split, tmp_path):
    system = array_system("dual_stream+paper", epochs=9, convergence_change=1, convergence_epochs=2)
    assert len(pd.read_csv(train(system, clips, tmp_path, split) / "history.csv")) == 3


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["dual_stream", "dual_stream_no_wavelet", "mlp", "cnn_lstm"])
def test_a_system_learns_and_predicts_from_the_file(name, device, small_corpus, clips, split, tmp_path):
    folder = train(
        array_system(name, epochs=6), clips, tmp_path, split, device=make_reproducible(torch.device(device))
    )
    stored = pd.read_parquet(folder / "predictions.parquet")
    assert (stored["label"] == stored["predicted"]).mean() > 0.9
    found = emolet.load(folder / "model.safetensors").predict_file(
        small_corpus.parent / f"{stored['clip_id'][0]}.wav"
    )
    np.testing.assert_allclose(
        found.filter(like="p_"), stored[:1].filter(regex="^p_"), atol=1e-4 if device == "cpu" else 1e-3
    )
