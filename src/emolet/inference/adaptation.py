"""Adapting to the speakers of any amount of audio, whose arrays wait on disk until all of it is heard."""

from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import torch
from torch import Tensor

from emolet.frontends.base import Maps
from emolet.models.classifier import Adaptation


@dataclass
class _Speaker:
    spool: IO[bytes]
    shape: torch.Size
    adaptation: Adaptation
    seconds: list[float] = field(default_factory=list)

    @cached_property
    def values(self) -> Tensor:
        self.spool.flush()
        return torch.from_numpy(np.memmap(self.spool, np.float32, "c")).view(-1, *self.shape)

    @cached_property
    def offset(self) -> Tensor:
        return self.adaptation(self.values, torch.tensor(self.seconds))


class WaitingClips(ExitStack):
    """Within it, `add` all clips, and then `take` each of them, centred on its speaker."""

    def __init__(self, adaptation: Adaptation, device: torch.device) -> None:
        super().__init__()
        self._adaptation, self._device = adaptation, device
        self._speakers: dict[Hashable, _Speaker] = {}

    def add(self, name: Hashable, maps: Maps, seconds: float) -> tuple[Hashable, int]:
        """`maps` are of one clip of the speaker `name`. Returns its place, for `take`."""
        if name not in self._speakers:
            spool = self.enter_context(TemporaryFile())  # noqa: SIM115 (closed with the stack)
            self._speakers[name] = _Speaker(spool, maps.values.shape[1:], self._adaptation)
        speaker = self._speakers[name]
        speaker.spool.write(maps.values.cpu().numpy().tobytes())
        speaker.seconds.append(seconds)
        return name, len(speaker.seconds) - 1

    def take(self, name: Hashable, number: int) -> Maps:
        speaker = self._speakers[name]
        values = speaker.values[number, None].to(self._device) - speaker.offset
        return Maps(values, torch.tensor([values.shape[-1]]))
