"""The descriptors of the dual-stream paper as a front-end."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from emolet.config.builtin.dual_stream import DescriptorSettings, known_families
from emolet.descriptors.summary import FEATURES, describe_clip
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps

_DEFAULT = DescriptorSettings.python_defaults()


class Descriptors(ArrayFrontend):
    """Named descriptors over `segments` equal parts of a clip's speech, but for the families in `without`.

    The values are `[B, 1, features, segments]`; docs/methods/dual-stream.md gives each feature's unit.

    Example:
        >>> Descriptors(segments=4)(torch.randn(2, 16000)).values.shape
        torch.Size([2, 1, 171, 4])
    """

    rows: Tensor

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        segments: int = _DEFAULT.segments,
        without: Collection[str] = _DEFAULT.without,
    ) -> None:
        without = known_families(without)
        kept = {name: family for name, family in FEATURES.items() if family not in without}
        super().__init__(sample_rate, len(kept), segments)
        self._kept = kept
        self._rows = [row for row, name in enumerate(FEATURES) if name in kept]
        self.register_buffer("rows", torch.tensor(self._rows), persistent=False)

    def summarise(self, wave: Tensor) -> np.ndarray:
        return describe_clip(wave.detach().float().cpu().numpy(), self.sample_rate, self.segments)[self._rows]

    def select(self, complete: Maps) -> Maps:
        """This front-end's values out of those of all families, so that ablations can share one cache."""
        return Maps(complete.values.index_select(2, self.rows), complete.lengths)

    def feature_names(self) -> list[str]:
        return list(self._kept)

    def feature_families(self) -> list[str]:
        return list(self._kept.values())
