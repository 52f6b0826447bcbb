"""The descriptors of the dual-stream paper."""

from typing import Self

from pydantic import Field, field_validator

from emolet.config.frontend import FrontendSettings
from emolet.config.settings import unknown

FAMILIES = ("wavelet", "mfcc", "lpc", "formant", "pitch", "vad", "energy", "zcr", "spectral", "chroma")


class DescriptorSettings(FrontendSettings):
    implementation = "emolet.frontends.features.descriptors:Descriptors"
    gives = "array"

    segments: int = Field(4, ge=1, le=256)
    without: tuple[str, ...] = ()

    @field_validator("without")
    @classmethod
    def _known_families(cls, without: tuple[str, ...]) -> tuple[str, ...]:
        for family in without:
            if family not in FAMILIES:
                raise ValueError(unknown("family", family, FAMILIES))
        if set(without) == set(FAMILIES):
            raise ValueError("at least one family must be left")
        # In one order, so that the same choice has the same fingerprint.
        return tuple(family for family in FAMILIES if family in without)

    def complete(self) -> Self:
        """With every family. `Descriptors.select` takes this front-end's values from that one's."""
        return self.model_copy(update={"without": ()})


FRONTENDS: dict[str, type[FrontendSettings]] = {"descriptors": DescriptorSettings}
