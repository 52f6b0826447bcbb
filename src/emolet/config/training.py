"""The settings of training and of generated examples. A model's recipes say where it departs from these."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from emolet.config.settings import Settings

# For a recipe. Time stretch and mixup are off by default.
NO_AUGMENTATION: dict[str, Any] = {"band_shift": 0, "equalisation": 0, "masks": 0}


class Degradation(Settings):
    """Training hears a clip clean, or in one of its `views`, in which each change has its chance."""

    views: int = Field(4, ge=1, le=100)
    clean_share: float = Field(0.5, ge=0, lt=1)
    noise: float = Field(0.0, ge=0, le=1)
    lowest_snr_db: float = Field(10.0, ge=-20, le=40)
    narrowing: float = Field(0.0, ge=0, le=1)
    echo: float = Field(0.0, ge=0, le=1)


class TrainingSettings(Degradation):
    epochs: PositiveInt = 40
    batch_size: PositiveInt = 16
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 3e-3
    frontend_learning_rate: NonNegativeFloat | None = 1e-2  # None follows `learning_rate`.
    weight_decay: NonNegativeFloat = 1e-2
    warmup: float = Field(0.05, ge=0, lt=1)
    clip_value: PositiveFloat = 1.0
    focal_gamma: NonNegativeFloat = 2.0
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    class_balance: bool = True
    weight_averaging: float = Field(0.1, ge=0, le=1)  # The EMA's memory, as a share of the steps so far.
    stop_on: Literal["loss", "uar", "last"] = "loss"
    patience: PositiveInt = 20
    mixed_precision: bool = True
    cuda_graphs: bool = True

    crop_seconds: PositiveFloat | None = 1.6
    repeat_short_clips: bool = False
    stretch: float = Field(0.0, ge=0, le=1)
    mixup: NonNegativeFloat = 0.0
    band_shift: float = Field(0.04, ge=0, le=0.5)
    equalisation: NonNegativeFloat = 0.1
    masks: NonNegativeInt = 1  # SpecAugment: so many along time, and as many along frequency.
    mask_share: float = Field(0.15, ge=0, le=1)

    @property
    def degradation(self) -> Degradation | None:
        if not (self.noise or self.narrowing or self.echo):
            return None
        return Degradation(**self.model_dump(include=set(Degradation.model_fields)))


class GANSettings(Settings):
    """Every class is filled up to the largest, and then by the share `extra` of that."""

    method: Literal["none", "gan", "oversample"] = "none"
    extra: float = Field(0.1, ge=0, le=100)
    steps: PositiveInt = 600
    batch_size: int = Field(32, ge=2)
    learning_rate: PositiveFloat = 5e-4
    moment_weight: NonNegativeFloat = 0.2
    width: PositiveInt = 96
    window: PositiveInt = 32  # The most frames of a clip that the discriminator sees at once.
