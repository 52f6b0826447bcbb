"""The front-ends that the LFST paper compares."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from emolet.config.kinds import BandSettings

Norm = Literal["l1", "l2"]
Freezable = Literal["endpoints", "grid", "cycles", "orders"]
Schedule = Literal["integer", "adaptive", "fractional"]

FILTER_BANKS = ("stft", "logmel", "morlet", "superlet", "leaf", "lfst")
# Of superlets, fixed or learned.
_ORDERS, _BASE_CYCLES = 8, 3.0
PAPER_CYCLES = {"base_cycles": 1.5}


class WindowSettings(BandSettings):
    window_ms: PositiveFloat | None = None


class STFTSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.spectrogram:STFT"

    spacing: Literal["log", "linear"] = "log"


class LEAFSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.leaf:LEAF"
    learns = True
    as_published = {"bands": 40}

    pcen: bool = True


class WaveletSettings(BandSettings):
    k_sd: PositiveFloat = 5.0
    norm: Norm = "l1"
    kernel_size: int = Field(1025, ge=3)


class MorletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Morlet"

    cycles: PositiveFloat = 3.0


class SuperletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Superlet"
    as_published = PAPER_CYCLES

    orders: PositiveInt = _ORDERS
    base_cycles: PositiveFloat = _BASE_CYCLES
    schedule: Schedule = "integer"
    min_order: float = Field(1.0, ge=1)
    kappa: bool = True


class LFSTSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.lfst:LFST"
    as_published = PAPER_CYCLES

    orders: PositiveInt = _ORDERS
    base_cycles: float = Field(_BASE_CYCLES, ge=1)
    frozen: tuple[Freezable, ...] = ()
    gradient_points: PositiveInt | None = None

    @property
    def learned(self) -> bool:
        return len(set(self.frozen)) < 4
