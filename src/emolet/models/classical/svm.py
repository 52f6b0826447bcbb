"""A support vector machine on arrays, one class against the rest. It is kept and run as tensors."""

from typing import Any

import torch
from torch import Tensor, nn

from emolet.config.builtin.references import SVMSettings
from emolet.config.system import System
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.models.classical.selection import Fit, best_fit
from emolet.models.classical.svm_solvers import Machine, gaussian_kernel, machines
from emolet.models.classifier import Augment, SolvedClassifier
from emolet.models.scaler import Scaler


class SVM(SolvedClassifier):
    """`weights` apply to the scaled array or, with the RBF kernel, to its kernel values at `support`."""

    cost: Tensor

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__(system, sample_rate, classes)
        assert isinstance(system.model, SVMSettings) and isinstance(self.frontend, ArrayFrontend)
        self.settings, self.balanced = system.model, system.training.class_balance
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
            self._take(machine)
            return best_fit(self.classify(validation).cpu(), validation_targets, self.balanced)

        self.scaler.fit(train.values)
        candidates = machines(self._points(train).cpu(), targets, self.settings, self.balanced)
        scale = fit(min(candidates, key=fit)).scale
        self.weights.mul_(scale)
        self.bias.mul_(scale)

    def _points(self, maps: Maps) -> Tensor:
        return self.scaler(maps.values).mul_(self.size**-0.5)

    def _take(self, machine: Machine) -> None:
        self._make_room(len(machine.support))
        for name, value in machine._asdict().items():
            getattr(self, name).copy_(value)

    def _make_room(self, vectors: int) -> None:
        inputs = vectors if self.settings.kernel == "rbf" else self.size
        self.support = nn.Parameter(self.bias.new_zeros(vectors, self.size))
        self.weights = nn.Parameter(self.bias.new_zeros(inputs, len(self.bias)))


def _make_room_for_stored(model: SVM, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    model._make_room(state[f"{prefix}support"].numel() // model.size)
