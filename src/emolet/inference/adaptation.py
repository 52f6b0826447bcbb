"""Adapting to the speakers of any amount of audio, whose arrays wait on disk until all of it is heard."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from typing import BinaryIO

import numpy as np
import torch

from emolet.frontends.base import Maps
from emolet.models.classifier import Classifier


class WaitingClips:
    """`add` all clips, and then `take` each of them, centred on its speaker. `spool` is an empty file."""

    def __init__(self, classifier: Classifier, spool: BinaryIO, device: torch.device) -> None:
        self._spool, self._device = spool, device
        self._speakers = defaultdict(classifier.new_speaker)
        self._owners: dict[int, Hashable] = {}
        self._offset = cache(lambda speaker: self._speakers[speaker].offset())

    def add(self, speaker: Hashable, maps: Maps, seconds: float) -> int:
        """Returns the clip's place, for `take`."""
        place = self._spool.tell()
        self._owners[place] = speaker
        self._speakers[speaker].hear(maps.values, torch.tensor([seconds]))
        np.save(self._spool, maps.values.cpu().numpy())
        return place

    def take(self, place: int) -> Maps:
        self._spool.seek(place)
        values = torch.from_numpy(np.load(self._spool)).to(self._device)
        return Maps(values - self._offset(self._owners[place]), torch.tensor([values.shape[-1]]))
