import numpy as np
import pandas as pd
import pytest
import torch

import emolet
from emolet.config.builtin.filter_banks import FILTER_BANKS
from emolet.config.study import Study
from emolet.corpora.splits import make_split
from emolet.device import make_reproducible, select_device
from emolet.frontends.base import build_frontend
from emolet.models.classifier import build_classifier
from emolet.training import loop
from emolet.training.examples import Examples, Store, training_batches
from emolet.training.features import read_features, write_features
from emolet.training.gan.generation import write_generated
from emolet.training.interruption import Interrupted
from emolet.training.loop import LabelledExamples, Trainer
from tests.small_corpus import assert_same_weights, leave_at, tiny_system, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("kind", FILTER_BANKS)
def test_frontends_give_the_cpus_values_and_gradients(kind):
    frontend, wave, results = build_frontend(tiny_system(kind).frontend, 8000), torch.randn(3, 9000), []
    for device in (torch.device("cpu"), make_reproducible(select_device("cuda"))):
        values = frontend.to(device).eval()(wave.to(device), torch.tensor([9000, 1, 4321])).values
        gradients = (
            torch.autograd.grad(values.mean(), list(frontend.parameters())) if values.requires_grad else []
        )
        results.append([tensor.cpu() for tensor in (values, *gradients)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-2)


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst"])
def test_an_ordinary_step_never_waits_for_the_device(kind):
    device, system, random = (
        make_reproducible(select_device("cuda")),
        tiny_system(kind),
        np.random.default_rng(0),
    )
    model, sizes = build_classifier(system, 8000, 2).to(device), random.integers(1000, 5000, 32)
    part = LabelledExamples(
        Examples(
            device, Store.of(np.float32(random.normal(size=sizes.sum())), sizes, device, model.frontend.hop)
        ),
        torch.arange(32) % 2,
    )
    trainer = Trainer(model, system.training, part, part, 0)
    first, *others = training_batches(part.examples.frames, 8, 15, random)
    assert part.examples.waveforms.data.is_cuda
    trainer.step(first, 0, random)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [trainer.step(batch, number, random) for number, batch in enumerate(others, 1)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst"])
def test_replayed_steps_and_a_resumed_run_give_the_plain_runs_weights(kind, clips, tmp_path, monkeypatch):
    device = make_reproducible(select_device("cuda"))
    settings = {"repeat_short_clips": True, "batch_size": 2, "mixup": 0.4, "stretch": 0.1}
    plain, replayed = (tiny_system(kind, training=settings | {"cuda_graphs": on}) for on in (False, True))
    train(plain, clips, tmp_path / "plain", device=device)
    replays = []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    leave_at(monkeypatch, loop, 3)
    with pytest.raises(Interrupted):
        train(replayed, clips, tmp_path / "replayed", device=device)
    train(replayed, clips, tmp_path / "replayed", device=device)
    assert len(replays) > 20
    assert_same_weights(tmp_path / "plain", tmp_path / "replayed")


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst", "lfst+clean"])
def test_a_cell_repeats_exactly_and_its_model_runs_on_the_cpu(kind, clips, small_corpus, tmp_path):
    device = make_reproducible(select_device("cuda"))
    one, other = (
        pd.read_parquet(
            train(tiny_system(kind), clips, tmp_path / name, device=device) / "predictions.parquet"
        )
        for name in ("one", "other")
    )
    assert one.equals(other)
    on_cpu = emolet.load(tmp_path / "one/model.safetensors").predict_file(
        small_corpus.parent / f"{one['clip_id'][0]}.wav"
    )
    assert on_cpu["p_low"][0] == pytest.approx(one["p_low"][0], abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "ktransform",
        "sinc",
        "ktransform_linear",
        "ktransform_joint",
        "lmorlet_joint",
        "dual_stream",
        "mlp",
        "cnn_lstm",
        "svm",
    ],
)
def test_the_other_papers_systems_replay_exactly_and_run_on_the_cpu(name, clips, small_corpus, tmp_path):
    device = make_reproducible(select_device("cuda"))
    tested = []
    for graphs in (False, True):
        training = {"epochs": 3, "batch_size": 6, "cuda_graphs": graphs}
        system = Study.parse({"size": "demo", "training": training}).system(name)
        tested.append(
            pd.read_parquet(
                train(system, clips, tmp_path / str(graphs), device=device) / "predictions.parquet"
            )
        )
    assert tested[0].equals(tested[1])
    on_cpu = emolet.load(tmp_path / "True/model.safetensors").predict_file(
        small_corpus.parent / f"{tested[0]['clip_id'][0]}.wav"
    )
    assert on_cpu["p_low"][0] == pytest.approx(tested[0]["p_low"][0], abs=1e-3)


def test_the_gan_repeats_exactly(clips, tmp_path):
    device = make_reproducible(select_device("cuda"))
    system, split = Study(size="demo").system("dual_stream"), make_split(clips.manifest, "speaker", 3, 0)
    write_features(system.cached, clips, tmp_path / "features.parquet")
    for name in "ab":
        files = tmp_path / name / "generated.parquet", tmp_path / name / "statistics.parquet"
        write_generated(
            system.gan,
            system.cached,
            0,
            clips.manifest,
            split,
            tmp_path / "features.parquet",
            device,
            *files,
            print,
        )
    one, other = (read_features(tmp_path / name / "generated.parquet", device).data for name in "ab")
    assert len(one) and torch.equal(one, other)
