"""LFST's training step against Algorithm 1 as dense convolutions, in time and in memory."""

import time
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks.timing import added_peak_bytes, batch, best_seconds, compare, in_new_process, report
from emolet import LFST
from tests.references.dense_lfst import dense_lfst

# Name, rate, clips, seconds. The hop is 10 ms.
CASES = [
    ("16 clips of 2 s", 16000, 16, 2.0),
    ("1 clip of 3 s", 16000, 1, 3.0),
    ("64 clips of 1 s", 16000, 64, 1.0),
    ("8 kHz", 8000, 16, 2.0),
    ("48 kHz", 48000, 16, 2.0),
    ("uneven lengths", 16000, 16, 3.0),
    ("parameters far from their start", 16000, 16, 2.0),
]
# Dense convolutions cost the same for every clip, and a whole batch would take minutes and all memory.
DENSE_CLIPS = 2


def _step(lfst: LFST, values: Callable[[], torch.Tensor]) -> Callable[[], object]:
    return lambda: torch.autograd.grad(values().sum(), list(lfst.parameters()))


def _time_case(corpus: Path, device: str, name: str, rate: int, clips: int, seconds: float) -> None:
    torch.manual_seed(0)
    lfst, wave = LFST(rate, 96, 8, hop=rate // 100).to(device), batch(corpus, clips, seconds, rate).to(device)
    lengths = (torch.linspace(1 / 3 if "uneven" in name else 1, 1, clips) * wave.shape[1]).long()
    if "far" in name:
        for parameter in (lfst.grid, lfst.cycles, lfst.orders):
            parameter.data += 1.5 * torch.randn_like(parameter)
    ours = best_seconds(_step(lfst, lambda: lfst(wave, lengths).values))
    few = wave[: DENSE_CLIPS if device == "cpu" else 8]
    dense = best_seconds(_step(lfst, lambda: dense_lfst(lfst, few))) * clips / len(few)
    per_second = 1000 * rate / lengths.sum().item()
    compare(f"LFST forward and backward, {name}", ours * per_second, dense * per_second, "ms/s")


def _step_bytes(corpus: Path, threads: int, clips: int, dense: bool) -> int:
    torch.set_num_threads(threads)
    lfst, wave = LFST(), batch(corpus, clips, 4)

    def step(wave: torch.Tensor) -> None:
        _step(lfst, lambda: dense_lfst(lfst, wave) if dense else lfst(wave).values)()

    step(wave[:1, :800])
    return added_peak_bytes(lambda: step(wave))


@torch.inference_mode()
def _long_recording(corpus: Path, threads: int, seconds: int) -> tuple[float, float]:
    """Milliseconds a second of audio, and bytes beyond the output."""
    torch.set_num_threads(threads)
    lfst, wave, kept = LFST(), batch(corpus, 1, seconds), []
    lfst(wave[:, :16000])
    start = time.perf_counter()
    peak = added_peak_bytes(lambda: kept.append(lfst(wave).values))
    return 1000 * (time.perf_counter() - start) / seconds, peak - kept[0].nbytes


def main(corpus: Path, device: str) -> None:
    for case in CASES:
        _time_case(corpus, device, *case)
    threads = torch.get_num_threads()
    ours = in_new_process(_step_bytes, corpus, threads, 16, False)
    dense = in_new_process(_step_bytes, corpus, threads, DENSE_CLIPS, True) * 16 / DENSE_CLIPS
    compare("LFST forward and backward, peak memory, 16 clips of 4 s", ours / 1e6, dense / 1e6, "MB")
    for minutes in (1, 60):
        pace, memory = in_new_process(_long_recording, corpus, threads, 60 * minutes)
        report(
            f"LFST forward, one recording of {minutes} min",
            pace,
            f"ms/s, {memory / 1e6:,.0f} MB beyond its output",
        )
