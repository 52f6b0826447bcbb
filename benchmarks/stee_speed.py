"""A training step of STEE against the plain eager model: forward, loss, backward, clipping and AdamW."""

from pathlib import Path

import torch
from torch import nn

from benchmarks.timing import batch, best_seconds, compare
from emolet.config.study import Study
from emolet.frontends.base import Maps
from emolet.models.classifier import build_classifier
from emolet.training.loop import focal_loss
from tests.references.stee import PlainSTEE

# Size, recipe, clips, seconds, and the share of that which the shortest clip has.
CASES = [
    ("cpu", "default", 16, 1.6, 0.9),
    ("cpu", "default", 64, 1.6, 0.9),
    ("cpu", "default", 1, 1.6, 1.0),
    ("cpu", "paper", 16, 4.0, 0.4),
    ("paper", "default", 4, 1.6, 0.9),
]


def step_seconds(encoder: nn.Module, maps: Maps, order: torch.Tensor) -> float:
    optimiser = torch.optim.AdamW(encoder.parameters(), fused=True)
    targets, weights = torch.arange(len(maps.lengths), device=order.device) % 7, order.new_ones(7)

    def step() -> None:
        optimiser.zero_grad()
        focal_loss(encoder(maps, order), targets, weights, 2).backward()
        nn.utils.clip_grad_value_(encoder.parameters(), 1, foreach=True)
        optimiser.step()

    return best_seconds(step)


def main(corpus: Path, device: str) -> None:
    for size, recipe, clips, seconds, shortest in CASES:
        system = Study.parse({"size": size, "recipe": recipe}).system("superlet")
        model, wave = build_classifier(system, 16000, 7).to(device), batch(corpus, clips, seconds).to(device)
        with torch.no_grad():
            maps = model.frontend(wave, (torch.linspace(shortest, 1, clips) * wave.shape[1]).long())
            model.conditioning.fit([maps])
            values = model.conditioning.standardise(model.conditioning.compress(maps.values))
        # The input needs a gradient, as it does behind LAHT or a learned front-end.
        inputs = Maps(values.requires_grad_(), maps.lengths), model.frontend.effective_order()
        plain = PlainSTEE(system.model, system.frontend.bands, 7).to(device)
        times = (1000 * step_seconds(encoder, *inputs) for encoder in (model.encoder, plain))
        compare(f"STEE step, size {size}, recipe {recipe}, {clips} of up to {seconds:g} s", *times, "ms")
