"""STEE for a training loop of one's own: `from emolet import STEE`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.stee import STEESettings
from emolet.errors import InputError
from emolet.frontends.base import Maps
from emolet.models.stee import encoder


class STEE(nn.Module):
    """The LFST paper's spectro-temporal emotion encoder: features `[B, C, F, T]` to logits `[B, classes]`.

    It takes the features as they are, so compress magnitudes first. Channel 0 is the level, and the optional
    channel 1 is κ. In evaluation mode, a clip's logits depend on neither its batch nor its padding.

    Args:
        bands: the number of frequency bands, F.
        classes: the number of logits.
        settings: keys of the model `stee`, such as `channels=128`; see docs/reference/settings.md.

    Example:
        frontend, encoder = LFST(bands=48), STEE(bands=48, classes=7)
        values, lengths = frontend(torch.randn(4, 16000))  # [4, 2, 48, 100]
        features = torch.stack([(values[:, 0] + 1e-4).log(), values[:, 1]], 1)
        logits = encoder(features, lengths, frontend.effective_order())  # [4, 7]
    """

    def __init__(self, bands: int, classes: int, **settings: Any) -> None:
        super().__init__()
        if bands < 1 or classes < 1:
            raise InputError(f"bands and classes must be at least 1, not {bands} and {classes}")
        if outside := settings.keys() & {"kappa", "laht", "compression", "standardise"}:
            raise InputError(f"'{min(outside)}' is a step before the encoder; apply it to the features")
        self.bands = bands
        self.encoder = encoder.STEE(STEESettings.parse({"kind": "stee"} | settings), bands, classes)

    def forward(self, features: Tensor, lengths: Tensor | None = None, order: Tensor | None = None) -> Tensor:
        """`lengths[B]` count each clip's frames. `order[F]` is each band's effective order, 1 by default."""
        shape = list(features.shape) if isinstance(features, Tensor) else []
        if len(shape) != 4 or shape[1] not in (1, 2) or shape[2] != self.bands:
            found = shape or type(features).__name__
            raise InputError(f"features must be a tensor [clips, 1 or 2, {self.bands}, frames], not {found}")
        clips, channels, _, frames = shape
        lengths = torch.full((clips,), frames) if lengths is None else torch.as_tensor(lengths).cpu()
        if not torch.compiler.is_exporting() and (
            lengths.shape != (clips,)
            or lengths.is_floating_point()
            or not 1 <= lengths.min() <= lengths.max() <= frames
        ):
            raise InputError(
                f"lengths must be {clips} whole numbers from 1 to {frames}, not {lengths.tolist()}"
            )
        order = features.new_ones(self.bands) if order is None else order
        return self.encoder(Maps(functional.pad(features, (0, 0, 0, 0, 0, 2 - channels)), lengths), order)
