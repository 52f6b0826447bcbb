"""Front-ends against the peers that are installed: `pip install fcwt speechbrain`."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import batch, best_seconds, compare, report
from emolet import LEAF, LFST, Superlet

# fCWT pads to a power of two, which these lengths fill to 98%, 73% and 61%.
FCWT_SECONDS = (4.0, 3.0, 2.5)
CLIPS = 8


@torch.inference_mode()
def against_fcwt(corpus: Path) -> None:
    import fcwt

    lfst, superlet = LFST(f_max=7600), Superlet(f_max=7600, hop=1, kappa=False)
    # Its wavelet has σ = width / f, and ours σ = cycles / 5f.
    wavelets = [fcwt.Morlet(order * 1.5 / 5) for order in range(1, 9)]
    scales = [fcwt.Scales(wavelet, fcwt.FCWT_LOGSCALES, 16000, 60, 7600, 96) for wavelet in wavelets]
    transforms = [fcwt.FCWT(wavelet, torch.get_num_threads(), False, True) for wavelet in wavelets]
    totals = np.zeros(3)
    for seconds in FCWT_SECONDS:
        wave = batch(corpus, CLIPS, seconds)
        output = np.zeros((96, wave.shape[1]), np.complex64)

        def theirs(wave: torch.Tensor = wave, output: np.ndarray = output) -> None:
            for transform, scale in zip(transforms, scales, strict=True):
                transform.cwt(wave[0].numpy(), scale, output)

        frames, samples = (lambda wave=wave: lfst(wave)), (lambda wave=wave: superlet(wave[:1]))
        totals += [best_seconds(frames) / CLIPS, best_seconds(samples), best_seconds(theirs)]
    frames, samples, peer = 1000 * totals / sum(FCWT_SECONDS)
    compare("LFST forward as frames, against fCWT", frames, peer, "ms/s")
    compare("superlets at every sample, against fCWT", samples, peer, "ms/s")


def against_speechbrain(corpus: Path, device: str) -> None:
    from speechbrain.lobes.features import Leaf

    theirs, ours = Leaf(40, in_channels=1).to(device), LEAF(bands=40).to(device)
    with torch.no_grad():
        # The same filters, and no bias in the pooling: it is not in the LEAF paper.
        centres, widths = theirs.complex_conv.kernel.T
        ours.log_centres.copy_((centres / (2 * np.pi)).log())
        ours.log_widths.copy_(widths.log())
        theirs.pooling._bias.zero_()
        # Its windows are centred on a frame's start, and ours on the middle. PCEN needs a while to agree.
        wave = batch(corpus, CLIPS, 4).to(device)
        expected, found = theirs(wave[:, 80:]).mT[..., 100:-2], ours(wave).values[:, 0, :, 100:-2]
        report(
            "LEAF, relative difference from SpeechBrain's",
            100 * float((found - expected).norm() / expected.norm()),
            "%",
        )
    for clips in (1, 16):
        wave = batch(corpus, clips, 2).to(device)
        seconds = (
            best_seconds(lambda leaf=leaf, wave=wave: leaf(wave).sum().backward())
            for leaf in (lambda wave: ours(wave).values, theirs)
        )
        compare(
            f"LEAF forward and backward, {clips} of 2 s, against SpeechBrain",
            *(500 * time / clips for time in seconds),
            "ms/s",
        )


def main(corpus: Path, device: str) -> None:
    for peer, run in (
        ("fcwt", lambda: against_fcwt(corpus)),
        ("speechbrain", lambda: against_speechbrain(corpus, device)),
    ):
        if find_spec(peer):
            run()
        else:
            print(f"{peer} is not installed, so it is not compared")
