"""A whole training step on a GPU, replayed as a CUDA graph, against launching its kernels from Python."""

from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import batch, best_seconds, compare
from emolet.config.study import Study
from emolet.device import make_reproducible, select_device
from emolet.models.classifier import build_classifier
from emolet.training.examples import Examples, Store
from emolet.training.loop import LabelledExamples, Trainer

CLIPS, SECONDS, RATE = 256, 3, 16000


def step_seconds(corpus: Path, device: torch.device, name: str, size: str, replayed: bool) -> float:
    system = Study.parse({"size": size, "training": {"cuda_graphs": replayed}}).system(name)
    model = build_classifier(system, RATE, 7).to(device)
    audio, sizes = batch(corpus, CLIPS, SECONDS).flatten().numpy(), np.full(CLIPS, SECONDS * RATE)
    part = LabelledExamples(
        Examples(device, Store.of(audio, sizes, device, model.frontend.hop)), torch.arange(CLIPS) % 7
    )
    trainer = Trainer(model, system.training, part, part, 0)

    def epoch() -> None:
        trainer.state.losses.clear()
        trainer.train_epoch(1)

    epoch()
    return best_seconds(epoch, budget=0.5) / trainer.steps_per_epoch


def main(corpus: Path, device: str) -> None:
    if device != "cuda":
        print("steps are replayed on a GPU alone, so they are not compared")
        return
    gpu = make_reproducible(select_device(device))
    for name, size in (("lfst", "cpu"), ("lfst", "paper"), ("leaf", "paper")):
        times = (1000 * step_seconds(corpus, gpu, name, size, replayed) for replayed in (True, False))
        compare(f"training step of {name}, size {size}, replayed against launched", *times, "ms")
