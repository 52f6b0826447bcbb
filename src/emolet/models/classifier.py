"""A whole system as one module: waveform in, logits out. Training and prediction know only this base."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

from torch import Tensor, nn

from emolet.config.system import System
from emolet.config.training import TrainingSettings
from emolet.errors import InputError
from emolet.frontends.base import Maps, build_frontend

Augment = Callable[[Maps, Tensor | float], Maps]
"""Changes features in which a gain is an offset, given the typical deviation of channel 0 within a band."""

Adaptation = Callable[[Tensor, Tensor], Tensor]
"""From one speaker's arrays and the seconds of each to the offset that is subtracted from them all."""


class Inputs(NamedTuple):
    """A batch: `wave[B, N]` with its `lengths`, the values of `System.cached`, or both."""

    wave: Tensor | None = None
    lengths: Tensor | None = None
    cached: Maps | None = None


class ParameterGroup(NamedTuple):
    weights: list[nn.Parameter]
    learning_rate: float
    weight_decay: float


class Classifier(nn.Module):
    """A front-end and a model: from waveforms `[B, N]` at `sample_rate` Hz to logits `[B, classes]`.

    Subclasses build their layers from `settings`, which are `system.model`, and write `classify`. All that
    they keep between steps must be in the state dict. docs/development.md has an example.
    """

    # Whether `solve` fits a part of the model to the cached arrays before the rest is trained.
    solves_cache = False
    # Whether `refit` learns from the validation set too, once that has given its scores and the temperature.
    refits = False
    # Whether unlikely classes get logits so low that smoothing over them would raise the temperature.
    has_wide_margins = False
    # Whether a CUDA graph can repeat its training step.
    replayable = True

    def __init__(self, system: System, sample_rate: int, classes: int) -> None:
        super().__init__()
        self.settings: Any = system.model
        self.frontend = build_frontend(system.frontend, sample_rate)
        # A replayable front-end has no state to change, and tells by its mode when to hold a plan.
        self._frontend_rests = not (system.frontend.learned or self.frontend.replayable)

    def train(self, mode: bool = True) -> Self:
        """A fixed front-end gives what its cache would hold, whatever dropout or batch norm is in it."""
        super().train(mode)
        self.frontend.train(mode and not self._frontend_rests)
        return self

    def forward(self, wave: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.logits(Inputs(wave, lengths))

    def logits(self, inputs: Inputs, augment: Augment | None = None) -> Tensor:
        return self.classify(self.maps(inputs), augment)

    def maps(self, inputs: Inputs) -> Maps:
        return self.frontend(inputs.wave, inputs.lengths) if inputs.cached is None else inputs.cached

    def classify(self, maps: Maps, augment: Augment | None = None) -> Tensor:
        """Logits `[B, classes]` from the front-end's values."""
        raise NotImplementedError

    def prepare(self, batches: Iterator[Inputs]) -> None:
        """Take statistics before training. `batches` yields the real training clips in random order."""

    def sample(self, batches: Iterator[Inputs], clips: int) -> Iterator[Maps]:
        """The features of the first batches, until they hold so many clips."""
        for inputs in batches:
            maps = self.maps(inputs)
            yield maps
            if (clips := clips - len(maps.lengths)) <= 0:
                return

    def solve(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        raise NotImplementedError

    def refit(self, train: Maps, targets: Tensor, validation: Maps, validation_targets: Tensor) -> None:
        raise NotImplementedError

    def adaptation(self) -> Adaptation:
        """How the model adapts to a speaker. One that cannot says why."""
        raise InputError(
            f"a model of the kind '{self.settings.kind}' cannot adapt to a speaker; "
            "only a probe can, such as starter or a model of the system whisper"
        )

    def own_loss(self, logits: Tensor, targets: Tensor) -> Tensor | None:
        """What to add to the loss of the training batch that gave `logits`."""
        return None

    def end_epoch(self) -> dict[str, float]:
        """Called after each epoch's last step. The answer joins the history; a true `stop` ends training."""
        return {}

    def describe(self) -> dict[str, Tensor]:
        """What was learned about the input, one value a band."""
        return self.frontend.describe()

    def front_parameters(self) -> list[nn.Parameter]:
        return list(self.frontend.parameters())

    def parameter_groups(self, settings: TrainingSettings) -> list[ParameterGroup]:
        front = self.front_parameters()
        others = [weight for weight in self.parameters() if all(weight is not own for own in front)]
        return parameter_groups(front, others, settings)


def parameter_groups(
    front: list[nn.Parameter], others: list[nn.Parameter], settings: TrainingSettings
) -> list[ParameterGroup]:
    """The front-end has its own learning rate, and only the matrices of the `others` decay."""
    rate = settings.learning_rate
    front_rate = rate if settings.frontend_learning_rate is None else settings.frontend_learning_rate
    return [
        ParameterGroup([weight for weight in others if weight.ndim > 1], rate, settings.weight_decay),
        ParameterGroup([weight for weight in others if weight.ndim <= 1], rate, 0.0),
        # Decay would pull frequencies and cycles towards values that mean nothing.
        ParameterGroup(front, front_rate, 0.0),
    ]


class SolvedClassifier(Classifier):
    """A model on arrays that `solve` fits in one go, without epochs."""


def build_classifier(system: System, sample_rate: int, classes: int) -> Classifier:
    # Loaded by name, so that a cell's fingerprint holds the code of its own model and no other's.
    return resolve_name(system.model.implementation)(system, sample_rate, classes)
