"""A user's own model: a plain `nn.Module` from standardised features to logits."""

import inspect
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from emolet.config.builtin.custom import CustomModelSettings
from emolet.config.system import System
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.frontends.user_code import (
    blamed_on,
    check_gradients,
    differs,
    import_class,
    named_arguments,
    trial_copy,
)
from emolet.models.classifier import Augment, Classifier, Inputs
from emolet.models.scaling import LogScaler, Scaler, noise_level

# Enough for each value's mean and deviation. Every frame of a clip counts, and an array counts once.
_STATISTICS_CLIPS = {"maps": 128, "array": 4096}
_TRIAL_FRAMES = (50, 37)


class _LogLevel(LogScaler):
    """The logarithm of channel 0, with its floor near the training set's noise. Other channels pass."""

    floor: Tensor

    def __init__(self, channels: int, bands: int, compressed: bool) -> None:
        super().__init__(channels, bands, standardises=True)
        self.compressed = compressed
        self.register_buffer("floor", torch.ones(()))

    def compress(self, values: Tensor) -> Tensor:
        if self.compressed:
            return values
        return torch.cat([(values[:, :1].abs() + self.floor).log(), values[:, 1:]], 1)

    def fit_floor(self, frames: Tensor) -> None:
        if not self.compressed:
            self.floor.copy_(noise_level(frames[:, 0].abs()))


class CustomClassifier(Classifier):
    settings: CustomModelSettings
    # A CUDA graph would skip whatever the user's code does in Python.
    replayable = False

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        frontend, self.gives = self.frontend, system.frontend.gives
        self.scaler: Scaler | _LogLevel
        if isinstance(frontend, ArrayFrontend):
            self.scaler = Scaler(frontend.bands * frontend.segments)
            sizes = {"features": frontend.bands, "segments": frontend.segments}
            shapes = [tuple(sizes.values())]
        else:
            self.scaler = _LogLevel(frontend.channels, frontend.bands, frontend.compressed)
            sizes = {"in_channels": frontend.channels, "bands": frontend.bands}
            shapes = [(*sizes.values(), frames) for frames in _TRIAL_FRAMES]
        with blamed_on("model", self.settings.import_path):
            kind = import_class(self.settings.import_path, nn.Module, "torch.nn.Module")
            offered = sizes | {"classes": classes}
            if taken := offered.keys() & self.settings.options.keys():
                raise InputError(f"the study decides '{min(taken)}'; remove it from `options`")
            _require_arguments(kind, offered, self.settings)
            self.network = kind(**named_arguments(kind, offered) | self.settings.options)
            self.takes_lengths = "lengths" in inspect.signature(self.network.forward).parameters
            self._check_contract(shapes, classes)

    def prepare(self, batches: Iterator[Inputs]) -> None:
        sample = self.sample(batches, _STATISTICS_CLIPS[self.gives])
        if isinstance(self.scaler, Scaler):
            self.scaler.fit(torch.cat([maps.values for maps in sample]))
        else:
            self.scaler.fit(sample)

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        features, lengths = self._standardised(maps, augment), maps.lengths
        with blamed_on("model", self.settings.import_path):
            if self.training or torch.compiler.is_exporting():
                return self._call(self.network, features, lengths)
            # Clips of one length at a time, so that no prediction depends on padding, whatever the network.
            rows = [(lengths == length).nonzero()[:, 0] for length in lengths.unique()]
            logits = [self._call(self.network, features[r, ..., : lengths[r[0]]], lengths[r]) for r in rows]
        return torch.cat(logits)[torch.cat(rows).argsort()]

    def _standardised(self, maps: Maps, augment: Augment | None) -> Tensor:
        if isinstance(self.scaler, Scaler):
            maps = Maps(self.scaler(maps.values).view(maps.values.shape), maps.lengths)
            return (augment(maps, 1.0) if augment else maps).values[:, 0]
        maps = Maps(self.scaler.compress(maps.values), maps.lengths)
        maps = augment(maps, self.scaler.spread[0].mean()) if augment else maps
        return self.scaler.standardise(maps.values) * maps.valid()[:, None, None]

    def _call(self, network: nn.Module, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        if not self.takes_lengths:
            return network(features)
        whole = torch.full(features.shape[:1], features.shape[-1])
        return network(features, lengths=whole if lengths is None else lengths)

    def _check_contract(self, shapes: list[tuple[int, ...]], classes: int) -> None:
        if not any(weight.requires_grad for weight in self.network.parameters()):
            raise InputError("it has no parameter to learn")
        if any(map(nn.parameter.is_lazy, self.network.state_dict(keep_vars=True).values())):
            raise InputError("it has a lazy layer; give every layer its sizes in __init__")
        with trial_copy(self.network) as trial:
            for shape in shapes:
                # The second clip is fainter than the first, and the third is silent.
                features = torch.stack([torch.randn(shape), 0.3 * torch.randn(shape), torch.zeros(shape)])
                logits = _checked(self._call(trial, features), features, classes)
            if differs(logits[1:2], _checked(self._call(trial, features[1:2]), features[1:2], classes)):
                raise InputError(
                    "a clip's logits change with its batch, or at random, in evaluation mode; "
                    "take no statistics over the first axis, and give dropout `training=self.training`"
                )
            if logits.min() >= 0 and not differs(logits.sum(1), torch.ones(len(logits))):
                raise InputError("it gives probabilities; return the logits, without the softmax")
            logits = _checked(self._call(trial.train(), features), features, classes)
            check_gradients(trial, logits.log_softmax(1)[:, 0])


def _require_arguments(kind: type, offered: dict[str, int], settings: CustomModelSettings) -> None:
    try:
        inspect.signature(kind).bind(**named_arguments(kind, offered) | settings.options)
    except TypeError as error:
        raise InputError(
            f"{error}. Behind this front-end, __init__ may name {', '.join(offered)}; "
            "its other arguments come from `options`"
        ) from None


def _checked(logits: object, features: Tensor, classes: int) -> Tensor:
    if not isinstance(logits, Tensor):
        raise InputError(f"forward must return a tensor of logits, not {type(logits).__name__}")
    if logits.shape != (len(features), classes):
        raise InputError(
            f"for features {list(features.shape)}, forward must give [clips, classes], which is "
            f"{[len(features), classes]}, not {list(logits.shape)}"
        )
    if logits.dtype != torch.float32:
        raise InputError(f"its logits must be float32, not {logits.dtype}")
    if not logits.isfinite().all():
        raise InputError("its logits are not finite; the features can be negative, or all zero")
    return logits
