"""A whole system as one module: wave in, logits out."""

from collections.abc import Callable

from torch import Tensor, nn

from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.frontends.build import build_frontend
from emolet.models.conditioning import Conditioning
from emolet.models.stee import STEE


class Classifier(nn.Module):
    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__()
        self.frontend = build_frontend(system.frontend, sample_rate)
        self.conditioning = Conditioning(system.model, self.frontend.bands, self.frontend.compressed)
        self.encoder = STEE(system.model, self.frontend.bands, classes)

    def forward(self, wave: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.classify(self.frontend(wave, lengths))

    def classify(self, maps: Maps, augment: Callable[[Maps], Maps] | None = None) -> Tensor:
        """Logits from the front-end's maps. `augment` sees them compressed, where a gain is an offset."""
        maps = Maps(self.conditioning.compress(maps.values), maps.lengths)
        values, lengths = augment(maps) if augment else maps
        return self.encoder(
            Maps(self.conditioning.standardise(values), lengths), self.frontend.effective_order()
        )
