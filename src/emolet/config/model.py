"""The settings of the STEE encoder. Their defaults are the recipe `default` at the size `cpu`."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from emolet.config.settings import Settings


class STEESettings(Settings):
    kappa: bool = True
    laht: bool = True
    compression: Literal["log", "none"] = "log"
    standardise: bool = True
    band_embedding: bool = True
    channels: PositiveInt = 24
    time_kernel: PositiveInt = 9
    frequency_kernel: PositiveInt = 5
    spectral_blocks: NonNegativeInt = 1
    hybrid_blocks: PositiveInt = 2
    film: bool = True
    time_stride: PositiveInt = 2
    frequency_pooling: Literal["project", "mean"] = "project"
    width: PositiveInt = 96
    heads: PositiveInt = 4
    attention_window: PositiveInt = 128
    dropout: float = Field(0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.time_kernel % 2 == 0 or self.frequency_kernel % 2 == 0:
            raise ValueError("time_kernel and frequency_kernel must be odd")
        attended = "width" if self.frequency_pooling == "project" else "channels"
        if getattr(self, attended) % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide {attended} ({getattr(self, attended)})")
        return self
