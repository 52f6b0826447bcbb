"""A probe: one shrunken linear discriminant for each layer of an encoder, and the sum of their scores."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from emolet.config.system import System
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.models.calibration import best_fit, spread
from emolet.models.classical.adaptation import speaker_offset
from emolet.models.classifier import Adaptation, Augment, Classifier, SolvedClassifier
from emolet.models.scaling import Scaler

_SPREAD_CLIPS = 1000


class Solution(NamedTuple):
    weights: Tensor
    bias: Tensor


class Discriminant(nn.Module):
    """Scores `[B, classes]` of `values[B, features]`. All classes are equally likely beforehand.

    For adaptation, it keeps each class's mean values in the training set.
    """

    emphasis: Tensor
    class_means: Tensor

    def __init__(self, features: int, classes: int, power: float = 1) -> None:
        super().__init__()
        self.power = power
        self.scaler = Scaler(features)
        self.register_buffer("emphasis", torch.ones(features))
        self.weights = nn.Parameter(torch.zeros(features, classes))
        self.bias = nn.Parameter(torch.zeros(classes))
        self.register_buffer("class_means", torch.zeros(classes, features))
        self.register_load_state_dict_pre_hook(_allow_no_classes)

    def forward(self, values: Tensor) -> Tensor:
        return self.points(values) @ self.weights + self.bias

    def points(self, values: Tensor) -> Tensor:
        """Of length 1, so that a strange voice, which lies far from all classes, gets no extreme scores."""
        return normalize(self.scaler(values).mul_(self.emphasis))

    def solutions(self, values: Tensor, targets: Tensor, shrinkages: Sequence[float]) -> Iterator[Solution]:
        """Fit the scaling, and give weights and bias for each shrinkage λ: W = (scatter + λ I)⁻¹ means."""
        members = one_hot(targets, len(self.bias)).float()
        averaging = (members / members.sum(0)).T
        self.scaler.fit(values)
        self.class_means.copy_(averaging @ values.where(values.isfinite(), self.scaler.mean))
        # Most dimensions of a speech encoder say nothing of the classes. Those whose means differ count more.
        self.emphasis.copy_((averaging @ self.scaler(values)).square().mean(0).sqrt() ** self.power)
        residuals = self.points(values)
        means = averaging @ residuals
        residuals.addmm_(members, means, alpha=-1)
        # Woodbury's identity makes the system as small as the fewer of clips and features.
        few_clips = len(residuals) < residuals.shape[1]
        rows = (residuals if few_clips else residuals.T).numpy()
        gram = torch.from_numpy(rows @ rows.T)  # NumPy sees the symmetry, and computes only one half.
        for shrinkage in shrinkages:
            factor = torch.linalg.cholesky(gram + shrinkage * torch.eye(len(gram)))
            if few_clips:
                weights = (
                    means.T - residuals.T @ torch.cholesky_solve(residuals @ means.T, factor)
                ) / shrinkage
            else:
                weights = torch.cholesky_solve(means.T, factor)
            yield Solution(weights, -(means.T * weights).sum(0) / 2)


def _allow_no_classes(layer: Discriminant, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Model files before version 5 lack what adaptation needs."""
    state.setdefault(f"{prefix}class_means", layer.class_means)


class LinearProbe(nn.Module):
    """Logits from `values[B, 1, features, layers]`."""

    shrinkage: Tensor
    scale: Tensor

    def __init__(
        self, frontend: ArrayFrontend, classes: int, shrinkages: Sequence[float], emphasis: float = 1
    ) -> None:
        super().__init__()
        self.shrinkages = shrinkages
        self.layers = nn.ModuleList(
            Discriminant(frontend.bands, classes, emphasis) for _ in range(frontend.segments)
        )
        self.register_buffer("shrinkage", torch.zeros(()))
        self.register_buffer("scale", torch.ones(()))

    def forward(self, values: Tensor) -> Tensor:
        scores = [layer(values[:, 0, :, place]) for place, layer in enumerate(self.layers)]
        return self.scale * torch.stack(scores).sum(0)

    def class_means(self) -> Tensor:
        """`[classes, 1, features, layers]`: the mean array of each class in the training set."""
        return torch.stack([layer.get_buffer("class_means") for layer in self.layers], -1)[:, None]

    @torch.no_grad()
    def solve(self, train: Tensor, targets: Tensor, validation: Tensor, validation_targets: Tensor) -> None:
        """The shrinkage, one for all layers, and the scale of the logits come from the validation set."""
        self.scale.fill_(1)
        candidates, fits = self._solutions([train], targets, self.shrinkages), []
        for candidate in candidates:
            self._take(candidate)
            fits.append(best_fit(self(validation).cpu(), validation_targets))
        best = fits.index(min(fits))
        self._take(candidates[best])
        self.shrinkage.fill_(self.shrinkages[best])
        self.scale.fill_(fits[best].scale)

    @torch.no_grad()
    def refit(self, train: Tensor, targets: Tensor, validation: Tensor, validation_targets: Tensor) -> None:
        """Solve again on both sets, with the shrinkage and the scale as they are."""
        both = torch.cat([targets, validation_targets])
        self._take(self._solutions([train, validation], both, [self.shrinkage.item()])[0])

    def _solutions(
        self, parts: list[Tensor], targets: Tensor, shrinkages: Sequence[float]
    ) -> list[tuple[Solution, ...]]:
        """For each shrinkage, one for each layer. They are found on the CPU, whatever the device."""
        by_layer = []
        for place, layer in enumerate(self.layers):
            assert isinstance(layer, Discriminant)
            values = torch.cat([part[:, 0, :, place] for part in parts]).cpu()
            by_layer.append(list(layer.cpu().solutions(values, targets, shrinkages)))
        self.to(self.scale.device)
        return list(zip(*by_layer, strict=True))

    def _take(self, solutions: tuple[Solution, ...]) -> None:
        for layer, solution in zip(self.layers, solutions, strict=True):
            layer.load_state_dict(solution._asdict(), strict=False)


class WithProbe(Classifier):
    """A classifier whose cached arrays go to its `probe`."""

    probe: LinearProbe

    def solve(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        self.probe.solve(train.values, targets, validation.values, validation_targets)

    def refit(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        self.probe.refit(train.values, targets, validation.values, validation_targets)


class ProbeClassifier(WithProbe, SolvedClassifier):
    has_wide_margins = True

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(self.frontend, ArrayFrontend)
        self.probe, self.refits = (
            LinearProbe(self.frontend, classes, self.settings.shrinkages, self.settings.emphasis),
            self.settings.refit,
        )

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        return self.probe(maps.values)

    def adaptation(self) -> Adaptation:
        if not (means := self.probe.class_means()).any():
            raise InputError("this model's file is from before probes could adapt; train it again")
        return partial(speaker_offset, self.probe, means)

    @torch.no_grad()
    def refit(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        """More clips give smaller scores. They regain the spread that the temperature was fitted for."""
        sample = train.values[:: 1 + len(targets) // _SPREAD_CLIPS]
        before = spread(self.probe(sample))
        super().refit(train, targets, validation, validation_targets)
        self.probe.scale.mul_(before / spread(self.probe(sample)))
