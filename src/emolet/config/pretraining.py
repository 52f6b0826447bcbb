"""One entry of the config's `pretraining:` map: a student that learns to predict a teacher's layers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from emolet.config.builtin.distilled import StudentSettings
from emolet.config.builtin.references import PretrainedSettings
from emolet.config.settings import Settings, unknown
from emolet.config.training import Degradation, TrainingSettings

# The keys of `training` that pretraining reads, with the defaults of the shipped weights' first run.
_TRAINING = {
    "epochs": 28,
    "batch_size": 32,
    "crop_seconds": 1.8,
    "learning_rate": 6e-3,
    "frontend_learning_rate": 1e-2,
    "weight_decay": 0.05,
    "warmup": 0.02,
    "clip_value": 1.0,
    "weight_averaging": 0.05,
    "mixed_precision": True,
    "cuda_graphs": True,
    "band_shift": 0.0125,
    "equalisation": 0.15,
    "masks": 0,
    "mask_share": 0.15,
    "views": 1,
    "clean_share": 0.7,
    "noise": 0.7,
    "lowest_snr_db": 5,
    "narrowing": 0.3,
    "echo": 0.4,
}


class Source(Settings):
    """A dataset is heard at each of the `speeds`, and an hour of it is drawn `weight` times as often."""

    speeds: tuple[Annotated[float, Field(ge=0.5, le=2)], ...] = Field((1.0,), min_length=1)
    """The dataset is heard at each of these speeds, by the teacher too."""
    weight: PositiveFloat = 1.0
    """An hour of the dataset is drawn so many times as often."""


class PieceSettings(Settings):
    """What decides the pieces of audio: the speeds of each dataset, and their degraded views."""

    speeds: dict[str, tuple[float, ...]]
    degradation: Degradation | None


class TeacherSettings(Settings):
    """The targets are so many principal `components` of the outputs of the `layers`, which count from 1."""

    encoder: str = Field("openai/whisper-base", min_length=1)
    """Any encoder that the front-end `pretrained` takes."""
    revision: str | None = None
    """A commit or tag on the hub."""
    layers: tuple[PositiveInt, ...] = Field((2, 3), min_length=1)
    """The layers to predict, counted from 1."""
    components: PositiveInt = 320
    """How many of their principal components are predicted."""

    def outside_files(self) -> list[Path]:
        return PretrainedSettings(kind="pretrained", encoder=self.encoder).outside_files()


class PretrainingSettings(StudentSettings):
    """A front-end that can learn does so for the first `frontend_epochs`; None means all."""

    datasets: dict[str, Source] = Field(min_length=1)
    """A list of names, or a map from each name to its `speeds` and `weight`."""
    start: str | None = Field(None, min_length=1)
    """Weights to continue from: `lfst_pretrained`, a name under `pretraining`, or a file."""
    teacher: TeacherSettings = TeacherSettings()
    """The encoder that the student learns from."""
    training: dict[str, Any] = Field(default_factory=dict, validate_default=True)
    """Keys as in a system's `training`. The study's own do not reach them."""
    steps_per_epoch: PositiveInt = 200
    """An epoch ends with a checkpoint, and with the loss on held-out clips."""
    frontend_epochs: NonNegativeInt | None = 3
    """The front-end learns for so many epochs: 0 freezes it, and null means all."""
    seed: NonNegativeInt = 0
    """Of the initial weights and of the batches."""

    @field_validator("datasets", mode="before")
    @classmethod
    def _names_or_map(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return {name: given[name] or {} for name in sorted(given, key=str)}
        names = [given] if isinstance(given, str) else given
        return {name: {} for name in sorted(map(str, names))} if isinstance(names, list | tuple) else given

    @field_validator("training")
    @classmethod
    def _spelled_out(cls, given: dict[str, Any]) -> dict[str, Any]:
        if strangers := given.keys() - _TRAINING.keys():
            raise ValueError(unknown("key", min(strangers), _TRAINING))
        checked = TrainingSettings.model_validate(_TRAINING | given)
        if checked.crop_seconds is None:
            raise ValueError("pretraining works on crops, so `crop_seconds` must be a number")
        return checked.model_dump(include=set(_TRAINING))

    def loop(self) -> TrainingSettings:
        return TrainingSettings(**self.training, stop_on="last")

    def pieces(self) -> PieceSettings:
        degradation = self.loop().degradation
        return PieceSettings(
            speeds={name: source.speeds for name, source in self.datasets.items()},
            # How often a view is drawn does not change it.
            degradation=degradation and degradation.model_copy(update={"clean_share": 0}),
        )
