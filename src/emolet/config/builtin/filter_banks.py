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
    """By default 25, or two hops if that is longer."""


class STFTSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.spectrogram:STFT"

    spacing: Literal["log", "linear"] = "log"
    """Of the bands."""


class LEAFSettings(WindowSettings):
    implementation = "emolet.frontends.baselines.leaf:LEAF"
    learns = True
    as_published = {"bands": 40}

    pcen: bool = True
    """Without PCEN, the pooled energies get the same logarithm as magnitudes."""


class WaveletSettings(BandSettings):
    k_sd: PositiveFloat = 5.0
    """A wavelet's σ is its cycles / (`k_sd` * frequency)."""
    norm: Norm = "l1"
    """`l1` gives each wavelet a unit sum of moduli, and `l2` unit energy."""
    kernel_size: int = Field(1025, ge=3)
    """The most taps of a wavelet."""


class MorletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Morlet"

    cycles: PositiveFloat = 3.0
    """Of each wavelet."""


class SuperletSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.superlet:Superlet"
    as_published = PAPER_CYCLES

    orders: PositiveInt = _ORDERS
    """The number of wavelets in a band."""
    base_cycles: PositiveFloat = _BASE_CYCLES
    """The cycles of the shortest wavelet."""
    schedule: Schedule = "integer"
    """`fractional` raises the order with frequency, and `adaptive` rounds that."""
    min_order: float = Field(1.0, ge=1)
    """The order of the lowest band under those two schedules."""
    kappa: bool = True
    """Whether to compute the phase congruency κ."""


class LFSTSettings(WaveletSettings):
    implementation = "emolet.frontends.superlets.lfst:LFST"
    as_published = PAPER_CYCLES

    orders: PositiveInt = _ORDERS
    """The number of wavelets in a band."""
    base_cycles: float = Field(_BASE_CYCLES, ge=1)
    """The cycles of the shortest wavelet at the start."""
    frozen: tuple[Freezable, ...] = ()
    """Which of `endpoints`, `grid`, `cycles` and `orders` do not learn."""
    gradient_points: PositiveInt | None = None
    """Estimates the gradient from at least so many points a frame. Null takes all."""

    @property
    def learned(self) -> bool:
        return len(set(self.frozen)) < 4
