"""The K-transform against its paper's route, and SincNet against SpeechBrain's: `pip install speechbrain`."""

import copy
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.spectral_correlation import by_spectral_correlation
from benchmarks.timing import batch, best_seconds, compare, report
from emolet.frontends.baselines.sinc import SincNet
from emolet.frontends.ktransform.power_spectrum import PowerSpectrum
from emolet.frontends.ktransform.transform import KTransform
from emolet.frontends.ktransform.wigner import Ladder

CLIPS, SECONDS, HOP = 16, 1.0, 160
FINENESS = (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2.0)
SHARES = (0.35, 0.5, 0.65)
# The paper's route needs finer grids for each further digit, so it is timed at this bound too.
LOOSE_ERROR = 0.01


def learned_kernels(device: str) -> KTransform:
    """The mel start, scattered as training scatters it: with chirps, on both sides of the limit."""
    bank, random = KTransform.from_preset("mel", bands=48, hop=HOP), torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in (bank.log_sigma_t, bank.log_sigma_f, bank.chirps, bank.shifts):
            parameter += 0.3 * torch.randn(bank.bands, generator=random)
    return bank.to(device)


def milliseconds(work: Callable[[], Tensor], seconds: float) -> float:
    return 1000 * best_seconds(lambda: work().sum().backward()) / seconds


def against_the_papers_route(corpus: Path, device: str) -> None:
    bank, wave = learned_kernels(device), batch(corpus, CLIPS, SECONDS).to(device)

    def theirs(wave: Tensor, fineness: float, share: float) -> Tensor:
        return by_spectral_correlation(wave, bank.kernels(), HOP, fineness, share) / bank.sample_rate

    with torch.no_grad():
        # Away from the ends, where the paper's route lacks the frames outside the clip.
        trial, inner = wave[:1], slice(10, -10)
        # The same kernels in float64 and with twice the bins are exact to rounding.
        roomy = copy.deepcopy(bank).double()
        roomy.ladder = Ladder((*bank.ladder.sizes, 2 * bank.ladder.sizes[-1]), 2 * bank.ladder.bins)
        exact = roomy(trial).values[:, 0, :, inner]

        def error(values: Tensor) -> float:
            return float(((values[..., inner] - exact).norm(dim=-1) / exact.norm(dim=-1)).max())

        own_error = error(bank(trial).values[:, 0])
        errors = {grid: error(theirs(trial, *grid)) for grid in product(FINENESS, SHARES)}
    print(f"{'K-transform, error of the worst band':<66} {own_error:>9.1e}")
    ours = milliseconds(lambda: bank(wave).values, CLIPS * SECONDS)
    spectra = PowerSpectrum()(wave).values[:, 0, :, 0]
    averaged = milliseconds(lambda: spectra @ bank.gains().T, CLIPS * SECONDS)
    for name, bound in (("equal error", max(own_error, min(errors.values()))), ("1% error", LOOSE_ERROR)):
        fitting = [grid for grid, found in errors.items() if found <= bound]
        coarsest = [grid for grid in fitting if grid[0] == fitting[0][0]]
        route, grid = min(
            (milliseconds(partial(theirs, wave, *grid), CLIPS * SECONDS), grid) for grid in coarsest
        )
        print(f"{f'  the route of the paper at {name}':<66} {errors[grid]:>9.1e}")
        compare(f"K-transform forward and backward, at {name}", ours, route, "ms/s")
        compare(f"its time average from cached spectra, at {name}", 1000 * averaged, 1000 * route, "µs/s")


def against_speechbrain(corpus: Path, device: str) -> None:
    from speechbrain.nnet.CNN import SincConv

    ours = SincNet(bands=80, hop=HOP).to(device)
    peer = SincConv(80, 251, in_channels=1, padding_mode="constant", min_low_hz=0, min_band_hz=0).to(device)
    wave = batch(corpus, CLIPS, SECONDS).to(device)

    def theirs() -> Tensor:
        return (functional.avg_pool1d(peer(wave[..., None]).mT.square(), HOP) + 1e-12).sqrt()

    with torch.no_grad():
        low, high = (16000 * edge[:, None] for edge in ours.edges())
        peer.low_hz_.copy_(low)
        peer.band_hz_.copy_(high - low)
        expected = theirs()
        difference = (ours(wave).values[:, 0] - expected).norm() / expected.norm()
    report("SincNet, relative difference from SpeechBrain's", 100 * float(difference), "%")
    times = (milliseconds(work, CLIPS * SECONDS) for work in (lambda: ours(wave).values, theirs))
    compare("SincNet forward and backward, against SpeechBrain", *times, "ms/s")


def main(corpus: Path, device: str) -> None:
    against_the_papers_route(corpus, device)
    if find_spec("speechbrain"):
        against_speechbrain(corpus, device)
    else:
        print("speechbrain is not installed, so it is not compared")
