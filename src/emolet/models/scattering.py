"""The three heads of the K-transform paper (its Appendix A), on the logarithm of each band's power."""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from emolet.config.builtin.ktransform import NonlinearSettings, ScatteringSettings
from emolet.config.system import System
from emolet.frontends.base import Maps
from emolet.frontends.ktransform.power_spectrum import PowerSpectrum
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.scaling import LogScaler

_PAPERS_FLOOR = 0.1
# The floor of a band that is empty in training follows from this share of the mean level.
_LEAST_SHARE = 1e-6
_STATISTICS_BATCHES = 8
_MOMENTUM = 0.1
_EPSILON = 1e-5


class LogPower(LogScaler):
    """log(|P| + floor), with each band's floor `floor_db` below its mean power in training.

    Without `floor_db` it is log(P + 0.1), which has no value where super-resolution takes K below -0.1.
    """

    floor: Tensor

    def __init__(self, settings: ScatteringSettings, bands: int, compressed: bool) -> None:
        super().__init__(bands, standardises=settings.standardise)
        self.settings, self.compressed = settings, compressed
        self.register_buffer("floor", torch.full((bands, 1), _PAPERS_FLOOR))

    def compress(self, values: Tensor) -> Tensor:
        if self.compressed:
            return values
        return ((values if self.settings.floor_db is None else values.abs()) + self.floor).log()

    def fit_floor(self, frames: Tensor) -> None:
        if self.settings.floor_db is not None:
            level = frames[:, 0].abs().mean(0)
            level = torch.maximum(level, _LEAST_SHARE * level.mean())
            self.floor.copy_(level * 10 ** (-self.settings.floor_db / 10))


class ScatteringHead(Classifier):
    """Subclasses write `head`. No front-end draws a random number, so a seed gives all the same head."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        self.log_power = LogPower(self.settings, self.frontend.bands, self.frontend.compressed)
        self.signed = getattr(system.frontend, "signed", False)

    def power(self, maps: Maps) -> Maps:
        """Channel 0 as a power; the signed K is one already. Compressed features stay as they are."""
        values = maps.values[:, :1]
        if not self.frontend.compressed:
            values = values * self.frontend.sample_rate if self.signed else values.square()
        return Maps(values, maps.lengths)

    def prepare(self, batches: Iterator[Inputs]) -> None:
        self.log_power.fit(self.power(self.maps(inputs)) for inputs in islice(batches, _STATISTICS_BATCHES))

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        maps = Maps(self.log_power.compress(self.power(maps).values), maps.lengths)
        return self.head(augment(maps, self.log_power.spread.mean()) if augment else maps)

    def head(self, maps: Maps) -> Tensor:
        """Logits from logarithms `[B, 1, F, T]`."""
        raise NotImplementedError


class LinearScattering(ScatteringHead):
    """A linear classifier on the time average, from the clip's spectrum if the bands have gains."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        self.spectrum = PowerSpectrum(sample_rate) if self.settings.uses_spectra(system.frontend) else None
        self.layers = self.make_layers(classes)

    def make_layers(self, classes: int) -> nn.Module:
        return nn.Sequential(nn.Dropout(self.settings.dropout), nn.Linear(self.frontend.bands, classes))

    def maps(self, inputs: Inputs) -> Maps:
        if self.spectrum is None:
            return super().maps(inputs)
        return self.spectrum(inputs.wave, inputs.lengths) if inputs.cached is None else inputs.cached

    def power(self, maps: Maps) -> Maps:
        """The time average, as a single frame."""
        if self.spectrum is None:
            values, valid = super().power(maps).values, maps.valid()[:, None, None]
            mean = (values * valid).sum(-1, keepdim=True) / valid.sum(-1, keepdim=True)
            return Maps(mean, torch.ones_like(maps.lengths))
        with torch.autocast(maps.values.device.type, enabled=False):
            power = maps.values[..., 0] @ self.frontend.gains().T  # type: ignore[operator]
        return Maps(power[..., None], maps.lengths)

    def head(self, maps: Maps) -> Tensor:
        return self.layers(self.log_power.standardise(maps.values).flatten(1))


class NonlinearScattering(LinearScattering):
    """The same with one hidden layer."""

    def make_layers(self, classes: int) -> nn.Module:
        settings: NonlinearSettings = self.settings
        return nn.Sequential(
            nn.Dropout(settings.input_dropout),
            nn.Linear(self.frontend.bands, settings.hidden),
            _BatchNorm(settings.hidden),
            nn.LeakyReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden, classes),
        )


class JointScattering(ScatteringHead):
    """A linear classifier on the time averages of the features, and of their 2-D convolution's moduli."""

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        settings, bands = self.settings, self.frontend.bands
        self.joint = JointLayer(bands, settings.filters, settings.kernel_bands, settings.kernel_frames)
        features = bands + self.joint.outputs
        self.layers = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(features, classes))

    def head(self, maps: Maps) -> Tensor:
        valid, standardise = maps.valid()[:, None, None], self.log_power.standardise
        # The logarithm of the mean power, from the logarithms, since only they are augmented.
        total = maps.values.where(valid, -torch.inf).logsumexp(-1, keepdim=True)
        first = total - valid.sum(-1, keepdim=True).float().log()
        second = self.joint(standardise(maps.values).where(valid, 0), valid)
        return self.layers(torch.cat([standardise(first).flatten(1), second], 1))


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, rows: Tensor) -> Tensor:
        if self.training and rows.shape[0] == 1:
            # A batch of one clip has no variance of its own.
            return nn.functional.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(rows)


class JointLayer(nn.Module):
    """The second layer of joint scattering: a 2-D convolution, batch norm, modulus and a mean over time.

    Filters stay within the bands. Time is padded, so that a clip may be shorter than they are.
    """

    running_mean: Tensor
    running_variance: Tensor
    fourier: Tensor
    inverse: Tensor

    def __init__(self, bands: int, filters: int, kernel_bands: int, kernel_frames: int) -> None:
        super().__init__()
        kernel_bands = min(kernel_bands, bands)
        self.outputs = filters * (bands - kernel_bands + 1)
        self.padding = (kernel_frames // 2, (kernel_frames - 1) // 2)
        self.convolution = nn.Conv2d(1, filters, (kernel_bands, kernel_frames), bias=False)
        self.scale = nn.Parameter(torch.ones(filters))
        self.shift = nn.Parameter(torch.zeros(filters))
        self.register_buffer("running_mean", torch.zeros(filters))
        self.register_buffer("running_variance", torch.ones(filters))
        fourier = torch.view_as_real(torch.fft.rfft(torch.eye(bands))).permute(1, 2, 0)
        units = torch.view_as_complex(torch.eye(2 * len(fourier)).unflatten(1, (-1, 2)))
        inverse = torch.fft.irfft(units, bands).T[: bands - kernel_bands + 1]
        self.register_buffer("fourier", fourier.contiguous(), persistent=False)
        self.register_buffer("inverse", inverse.contiguous(), persistent=False)

    def forward(self, values: Tensor, valid: Tensor) -> Tensor:
        """`[B, outputs]` from `values[B, 1, F, T]`, which are zero where `valid[B, 1, 1, T]` is not."""
        padded, frames = functional.pad(values, self.padding), valid.sum(-1)
        if self.training:
            with torch.autocast(values.device.type, enabled=False):
                responses = self._fast_convolution(padded[:, 0].float(), valid[:, 0, 0])
            # Batch norm by hand, since padding must not count.
            count = frames.sum() * responses.shape[2]
            mean = responses.sum((0, 2, 3)) / count
            variance = (responses.square().sum((0, 2, 3)) / count - mean.square()).clamp(min=0)
            self.running_mean.lerp_(mean.detach(), _MOMENTUM)
            self.running_variance.lerp_(variance.detach(), _MOMENTUM)
        else:
            responses = self.convolution(padded).float() * valid
            mean, variance = self.running_mean, self.running_variance
        gain = self.scale * (variance + _EPSILON).rsqrt()
        offset = self.shift - gain * mean
        totals = torch.addcmul(offset[:, None, None], responses, gain[:, None, None]).abs().sum(-1)
        # Each frame of padding has added the offset alone.
        return ((totals - offset.abs()[:, None] * (~valid).sum(-1)) / frames).flatten(1)

    def _fast_convolution(self, padded: Tensor, valid: Tensor) -> Tensor:
        """The responses to `padded[B, F, T]`, and zero where `valid[B, T]` is not.

        A Fourier transform over the bands saves most of the products. Complex numbers are pairs of real ones,
        so that each step is one real matrix product. It needs more memory and is slow to export, so only
        training uses it.
        """
        weight = self.convolution.weight[:, 0]
        filters, height, width = weight.shape
        spectra = torch.einsum("kcf,bft->kcbt", self.fourier, padded)
        patches = torch.stack([spectra[..., n : n + valid.shape[1]] for n in range(width)], 2) * valid
        real, imaginary = torch.einsum("kcf,oft->ckot", self.fourier[..., :height], weight)
        kernels = torch.stack([torch.cat([real, imaginary], 2), torch.cat([-imaginary, real], 2)], 1)
        products = kernels.flatten(1, 2) @ patches.flatten(3).flatten(1, 2)
        responses = self.inverse @ products.reshape(self.inverse.shape[1], -1)
        return responses.reshape(len(self.inverse), filters, *valid.shape).permute(2, 1, 0, 3)
