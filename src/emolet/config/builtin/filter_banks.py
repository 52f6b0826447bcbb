"""The front-ends that the LFST paper compares. A new one is a class here, listed in `FRONTENDS`."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from emolet.config.frontend import BandSettings, FrontendSettings


class WindowSettings(BandSettings):
    window_ms: PositiveFloat | None = None


class STFTSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.spectrogram:STFT"

    spacing: Literal["log", "linear"] = "log"


class LogMelSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.spectrogram:LogMel"


class LEAFSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.leaf:LEAF"

    pcen: bool = True

    @property
    def learned(self) -> bool:
        return True


class WaveletSettings(BandSettings):
    k_sd: PositiveFloat = 5.0
    norm: Literal["l1", "l2"] = "l1"
    kernel_size: int = Field(1025, ge=3)


class MorletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Morlet"

    cycles: PositiveFloat = 3.0


class SuperletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Superlet"

    orders: PositiveInt = 8
    base_cycles: PositiveFloat = 3.0
    schedule: Literal["integer", "adaptive", "fractional"] = "integer"
    min_order: float = Field(1.0, ge=1)
    kappa: bool = True


class LFSTSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.lfst:LFST"

    orders: PositiveInt = 8
    base_cycles: float = Field(3.0, ge=1)
    frozen: tuple[Literal["endpoints", "grid", "cycles", "orders"], ...] = ()
    gradient_points: PositiveInt | None = None

    @property
    def learned(self) -> bool:
        return len(set(self.frozen)) < 4


FRONTENDS: dict[str, type[FrontendSettings]] = {
    "stft": STFTSettings,
    "logmel": LogMelSettings,
    "morlet": MorletSettings,
    "superlet": SuperletSettings,
    "leaf": LEAFSettings,
    "lfst": LFSTSettings,
}
