"""The three heads of the K-transform paper (its Appendix A), on the logarithm of each band's power."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

import torch
from torch import Tensor, nn

from emolet.config.builtin.ktransform import (
    AveragingSettings,
    JointSettings,
    NonlinearSettings,
    ScatteringSettings,
)
from emolet.config.system import System
from emolet.frontends.base import Maps, within
from emolet.frontends.ktransform.power_spectrum import HasGains, PowerSpectrum
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.scattering.joint_layer import JointLayer
from emolet.models.scattering.log_power import LogPower

_STATISTICS_BATCHES = 8


class ScatteringHead(Classifier):
    """Subclasses write `head`. No front-end draws a random number, so a seed gives all the same head."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(system.model, ScatteringSettings)
        self.log_power = LogPower(system.model, self.frontend.bands, self.frontend.compressed)
        self.signed = getattr(system.frontend, "signed", False)

    def power(self, maps: Maps) -> Maps:
        """Channel 0 as a power; the signed K is one already. A compressed map stays as it is."""
        values = maps.values[:, :1]
        if not self.frontend.compressed:
            values = values * self.frontend.sample_rate if self.signed else values.square()
        return Maps(values, maps.lengths)

    def prepare(self, batches: Iterator[Inputs]) -> None:
        self.log_power.fit([self.power(self.maps(inputs)) for inputs in islice(batches, _STATISTICS_BATCHES)])

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        maps = Maps(self.log_power(self.power(maps).values), maps.lengths)
        return self.head(augment(maps, self.log_power.spread.mean()) if augment else maps)

    def head(self, maps: Maps) -> Tensor:
        """Logits from logarithms `[B, 1, F, T]`."""
        raise NotImplementedError


class LinearScattering(ScatteringHead):
    """A linear classifier on the time average, from the clip's spectrum if the bands have gains."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(system.model, AveragingSettings)
        self.spectrum = PowerSpectrum(sample_rate) if system.model.uses_spectra(system.frontend) else None
        self.layers = self.make_layers(system.model, classes)

    def make_layers(self, settings: AveragingSettings, classes: int) -> nn.Module:
        return nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(self.frontend.bands, classes))

    def maps(self, inputs: Inputs) -> Maps:
        if self.spectrum is None:
            return super().maps(inputs)
        return self.spectrum(inputs.wave, inputs.lengths) if inputs.cached is None else inputs.cached

    def power(self, maps: Maps) -> Maps:
        """The time average, as a single frame."""
        if self.spectrum is None:
            values, frames = super().power(maps)
            return Maps(_mean_frame(values, _valid(maps)), torch.ones_like(frames))
        with torch.autocast(maps.values.device.type, enabled=False):
            power = maps.values[..., 0] @ cast(HasGains, self.frontend).gains().T
        return Maps(power[..., None], maps.lengths)

    def head(self, maps: Maps) -> Tensor:
        return self.layers(self.log_power.standardise(maps.values).flatten(1))


class NonlinearScattering(LinearScattering):
    """The same with one hidden layer."""

    def make_layers(self, settings: AveragingSettings, classes: int) -> nn.Module:
        assert isinstance(settings, NonlinearSettings)
        return nn.Sequential(
            nn.Dropout(settings.input_dropout),
            nn.Linear(self.frontend.bands, settings.hidden),
            _BatchNorm(settings.hidden),
            nn.LeakyReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden, classes),
        )


class JointScattering(ScatteringHead):
    """A linear classifier on the time averages of the map, and of the moduli of its 2-D convolution."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        settings, bands = system.model, self.frontend.bands
        assert isinstance(settings, JointSettings)
        self.joint = JointLayer(bands, settings.filters, settings.kernel_bands, settings.kernel_frames)
        self.layers = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(bands + self.joint.outputs, classes)
        )

    def head(self, maps: Maps) -> Tensor:
        valid, standardise = _valid(maps), self.log_power.standardise
        # The logarithm of the mean power, from the logarithms, since only they are augmented.
        first = (
            maps.values.where(valid, -torch.inf).logsumexp(-1, keepdim=True)
            - valid.sum(-1, keepdim=True).float().log()
        )
        second = self.joint(standardise(maps.values).where(valid, 0), valid)
        return self.layers(torch.cat([standardise(first).flatten(1), second], 1))


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, rows: Tensor) -> Tensor:
        if self.training and rows.shape[0] == 1:
            # A batch of one clip has no variance of its own.
            return nn.functional.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(rows)


def _valid(maps: Maps) -> Tensor:
    """`[B, 1, 1, T]`."""
    return within(maps.lengths, maps.values.shape[-1], maps.values.device)[:, None, None]


def _mean_frame(values: Tensor, valid: Tensor) -> Tensor:
    return (values * valid).sum(-1, keepdim=True) / valid.sum(-1, keepdim=True)
