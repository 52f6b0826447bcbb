"""The settings of training and of generated examples. A model's recipes say where it departs from these."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from emolet.config.settings import Settings

# For a recipe. Time stretch and mixup are off by default.
NO_AUGMENTATION: dict[str, Any] = {"band_shift": 0, "equalisation": 0, "masks": 0}


class Degradation(Settings):
    """Training hears a clip clean, or in one of its `views`, in which each change has its chance."""

    views: int = Field(4, ge=1, le=100)
    """Degraded views of each clip, if `noise`, `narrowing` or `echo` is above 0."""
    clean_share: float = Field(0.5, ge=0, lt=1)
    """The chance that an epoch hears a clip as it is."""
    noise: float = Field(0.0, ge=0, le=1)
    """The chance of noise in a view."""
    lowest_snr_db: float = Field(10.0, ge=-20, le=40)
    """A view's noise lies from this many dB to 40 dB below the clip's power."""
    narrowing: float = Field(0.0, ge=0, le=1)
    """The chance of a telephone channel in a view."""
    echo: float = Field(0.0, ge=0, le=1)
    """The chance of a room's echo in a view."""


class TrainingSettings(Degradation):
    epochs: PositiveInt = 40
    """Passes over the training set."""
    batch_size: PositiveInt = 16
    """Clips in a step."""
    optimiser: Literal["adamw", "muon"] = "adamw"
    """With `muon`, Muon trains the hidden linear layers and AdamW the rest."""
    learning_rate: PositiveFloat = 3e-3
    """The peak of a cosine schedule."""
    frontend_learning_rate: NonNegativeFloat | None = 1e-2
    """Of the front-end and LAHT. Null follows `learning_rate`."""
    weight_decay: NonNegativeFloat = 1e-2
    """Of matrices and kernels; never of the front-end, biases or norms."""
    warmup: float = Field(0.05, ge=0, lt=1)
    """The share of steps over which the learning rate rises."""
    clip_value: PositiveFloat = 1.0
    """The bound on each element of the gradient."""
    focal_gamma: NonNegativeFloat = 2.0
    """Of the focal loss. 0 is cross-entropy."""
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    """The share of each target that goes to all classes alike."""
    class_balance: bool = True
    """Whether the loss weights classes by their inverse frequency."""
    weight_averaging: float = Field(0.1, ge=0, le=1)
    """Keeps a moving average (EMA) of the weights over this share of the steps so far."""
    stop_on: Literal["loss", "uar", "last"] = "loss"
    """The epoch to keep: the best by validation loss or UAR, or the last."""
    patience: PositiveInt = 20
    """Stops after so many epochs without a better one, unless `stop_on` is `last`."""
    mixed_precision: bool = True
    """On CUDA: bfloat16, or float16 on older GPUs. Front-ends stay in float32."""
    cuda_graphs: bool = True
    """Whether a GPU replays steps of one shape. The numbers stay the same."""

    crop_seconds: PositiveFloat | None = 1.6
    """Trains on a random part of each clip. Null takes whole clips."""
    repeat_short_clips: bool = False
    """Loops a short clip to fill its crop, which is then no longer than 90% of the clips."""
    stretch: float = Field(0.0, ge=0, le=1)
    """A random tempo between 1 / (1 + this) and 1 + this."""
    mixup: NonNegativeFloat = 0.0
    """The α of mixup's Beta distribution. 0 switches it off."""
    band_shift: float = Field(0.04, ge=0, le=0.5)
    """A random shift along frequency, of up to this share of the bands."""
    equalisation: NonNegativeFloat = 0.1
    """A random smooth gain curve, in standard deviations of a band."""
    masks: NonNegativeInt = 1
    """SpecAugment: so many masks along time, and as many along frequency."""
    mask_share: float = Field(0.15, ge=0, le=1)
    """The greatest width of a mask, as a share of its axis."""

    @property
    def degradation(self) -> Degradation | None:
        if not (self.noise or self.narrowing or self.echo):
            return None
        return Degradation(**self.model_dump(include=set(Degradation.model_fields)))


class GANSettings(Settings):
    """Every class is filled up to the largest, and then by the share `extra` of that."""

    method: Literal["none", "gan", "oversample"] = "none"
    """`oversample` repeats real clips."""
    extra: float = Field(0.1, ge=0, le=100)
    """Every class is filled up to the largest, and then by this share of it."""
    steps: PositiveInt = 600
    """Training steps of the GAN."""
    batch_size: int = Field(32, ge=2)
    """Clips in one of those steps."""
    learning_rate: PositiveFloat = 5e-4
    """Of both networks."""
    moment_weight: NonNegativeFloat = 0.2
    """A penalty on means and spreads that differ from the real ones, against collapse."""
    width: PositiveInt = 96
    """Of both networks."""
    window: PositiveInt = 32
    """The most frames of a clip that the discriminator sees at once."""
