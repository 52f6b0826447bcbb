"""The settings of generated training examples."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from emolet.config.settings import Settings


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
