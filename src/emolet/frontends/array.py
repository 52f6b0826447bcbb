"""The base of front-ends that sum up a whole clip in an array of one shape."""

import numpy as np
import torch
from torch import Tensor

from emolet.frontends.base import Frontend, Maps


class ArrayFrontend(Frontend):
    """Gives `values[B, 1, features, segments]`, whatever the length. Subclasses write `summarise`.

    `sample_rate` is in Hz. `segments` is the number of values of each of the `features`, such as one for
    each part of the clip. docs/guides/own-method.md has an example.
    """

    compressed = True

    def __init__(self, sample_rate: int, features: int, segments: int = 1) -> None:
        super().__init__(sample_rate, features, hop=1)
        self.segments = segments

    def forward(self, wave: Tensor, lengths: Tensor | None = None) -> Maps:
        lengths = self._checked_lengths(wave, lengths)
        sizes = [wave.shape[1]] * len(wave) if lengths is None else lengths.tolist()
        # One by one, so that no clip's values depend on its batch or on its padding.
        arrays = [
            torch.as_tensor(self.summarise(clip[:size]), dtype=torch.float32, device=wave.device)
            for clip, size in zip(wave, sizes, strict=True)
        ]
        return Maps(torch.stack(arrays)[:, None], torch.full((len(wave),), self.segments))

    def summarise(self, wave: Tensor) -> Tensor | np.ndarray:
        """`[features, segments]` of one `wave[N]`."""
        raise NotImplementedError

    def feature_names(self) -> list[str] | None:
        """With names, the cache holds one column a feature."""
        return None

    def feature_families(self) -> list[str] | None:
        """The family of each feature, if they have any."""
        return None

    def describe(self) -> dict[str, Tensor]:
        return {}
