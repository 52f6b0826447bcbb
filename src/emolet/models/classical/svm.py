"""A support vector machine on arrays, one class against the rest. It is kept and run as tensors.

scikit-learn fits it: exactly on a kernel matrix, or by gradient descent on a large corpus.
"""

import warnings
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from emolet.config.builtin.references import SVMSettings
from emolet.config.system import System
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.models.calibration import Fit, best_fit
from emolet.models.classifier import Augment, SolvedClassifier
from emolet.models.scaling import Scaler

# Steps times clips, for one class. A high cost needs more only where the classes overlap widely, and there it
# gains nothing: the first cost that runs out is the last one tried.
_MOST_WORK = 200_000_000
_LANDMARKS = 2000
_PASSES = 20


class SVM(SolvedClassifier):
    """`weights` apply to the scaled array or, with the RBF kernel, to its kernel values at `support`."""

    settings: SVMSettings
    cost: Tensor

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(self.frontend, ArrayFrontend)
        self.balanced = system.training.class_balance
        self.size = self.frontend.bands * self.frontend.segments
        self.scaler = Scaler(self.size)
        self.bias = nn.Parameter(torch.zeros(classes))
        self.register_buffer("cost", torch.zeros(()))
        self._make_room(0)
        self.register_load_state_dict_pre_hook(_make_room_for_stored)

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        points = self._points(maps)
        if self.settings.kernel == "rbf":
            points = gaussian_kernel(points, self.support, self.settings.gamma)
        return points @ self.weights + self.bias

    @torch.no_grad()
    def solve(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        def fit(machine: Machine) -> Fit:
            self._make_room(len(machine.support))
            for name, value in machine._asdict().items():
                getattr(self, name).copy_(value)
            return best_fit(self.classify(validation).cpu(), validation_targets, self.balanced)

        self.scaler.fit(train.values)
        candidates = machines(self._points(train).cpu(), targets, self.settings, self.balanced)
        scale = fit(min(candidates, key=fit)).scale
        self.weights.mul_(scale)
        self.bias.mul_(scale)

    def _points(self, maps: Maps) -> Tensor:
        return self.scaler(maps.values).mul_(self.size**-0.5)

    def _make_room(self, vectors: int) -> None:
        inputs = vectors if self.settings.kernel == "rbf" else self.size
        self.support = nn.Parameter(self.bias.new_zeros(vectors, self.size))
        self.weights = nn.Parameter(self.bias.new_zeros(inputs, len(self.bias)))


def _make_room_for_stored(model: SVM, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    model._make_room(state[f"{prefix}support"].numel() // model.size)


class Machine(NamedTuple):
    """`support[vectors, size]` is empty for the linear kernel; `weights` are `[size or vectors, classes]`."""

    cost: Tensor
    support: Tensor
    weights: Tensor
    bias: Tensor


def gaussian_kernel(points: Tensor, others: Tensor, gamma: float) -> Tensor:
    distances = points.square().sum(1, keepdim=True) + others.square().sum(1) - 2 * points @ others.T
    return (-gamma * distances).exp()


def machines(points: Tensor, targets: Tensor, settings: SVMSettings, balanced: bool) -> Iterator[Machine]:
    """One machine for each of the settings' costs, from the lowest."""
    counts = targets.bincount()
    shares = (len(targets) / len(counts) / counts)[targets] if balanced else torch.ones(len(targets))
    members = [(targets == number).numpy() for number in range(len(counts))]
    solver = _exact if len(points) <= settings.exact_clips else _descended
    return solver(points, members, shares.double().numpy(), settings)


def _exact(
    points: Tensor, members: list[np.ndarray], shares: np.ndarray, settings: SVMSettings
) -> Iterator[Machine]:
    """All classes and costs share one kernel matrix, so the number of features hardly matters."""
    # They take a second, and prediction does without them.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    linear = settings.kernel == "linear"
    kernel = points @ points.T if linear else gaussian_kernel(points, points, settings.gamma)
    matrix = kernel.double().numpy()
    for cost in sorted(settings.costs):
        solver = SVC(C=cost, kernel="precomputed", max_iter=_MOST_WORK // len(points))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fits = [copy(solver).fit(matrix, member, shares) for member in members]
        duals, bias = torch.zeros(len(points), len(members)), torch.zeros(len(members))
        for number, fitted in enumerate(fits):
            duals[fitted.support_, number] = torch.tensor(fitted.dual_coef_[0]).float()
            bias[number] = fitted.intercept_[0]
        used = duals.any(1)
        support, weights = (points[:0], points.T @ duals) if linear else (points[used], duals[used])
        yield Machine(torch.tensor(cost), support, weights, bias)
        if any(fitted.fit_status_ for fitted in fits):
            return


def _descended(
    points: Tensor, members: list[np.ndarray], shares: np.ndarray, settings: SVMSettings
) -> Iterator[Machine]:
    """Time and memory in proportion to the clips. The RBF kernel becomes linear by Nyström's method."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import SGDClassifier

    inputs, support, mixing = points.numpy(), points[:0], None
    if settings.kernel == "rbf":
        landmarks = Nystroem(gamma=settings.gamma, n_components=min(_LANDMARKS, len(points)), random_state=0)
        inputs = landmarks.fit_transform(inputs)
        support, mixing = torch.tensor(landmarks.components_), landmarks.normalization_.T
    for cost in sorted(settings.costs):
        solver = SGDClassifier(alpha=1 / (cost * len(points)), max_iter=_PASSES, tol=None, random_state=0)
        solver.set_params(average=_PASSES // 2 * len(points))
        fits = [copy(solver).fit(inputs, member, sample_weight=shares) for member in members]
        weights = np.concatenate([fit.coef_ for fit in fits]).T
        weights = weights if mixing is None else mixing @ weights
        bias = np.concatenate([fit.intercept_ for fit in fits])
        yield Machine(torch.tensor(cost), support, torch.tensor(weights), torch.tensor(bias))
