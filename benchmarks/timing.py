"""What the benchmarks share: speech, timing, peak memory and printing."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.corpora.files import audio_files


@cache
def speech(corpus: Path, rate: int = 16000) -> torch.Tensor:
    """About 150 clips from all over the corpus, end to end."""
    files = audio_files(corpus)
    if not files:
        raise SystemExit(f"error: {corpus} holds no audio files")
    clips = [
        prepare(*read_audio(file, "mix"), Preprocessing(sample_rate=rate))
        for file in files[:: len(files) // 150 + 1]
    ]
    return torch.from_numpy(np.concatenate(clips))


def batch(corpus: Path, clips: int, seconds: float, rate: int = 16000) -> torch.Tensor:
    samples = round(seconds * rate)
    return torch.from_numpy(np.resize(speech(corpus, rate).numpy(), (clips, samples)))


def best_seconds(work: Callable[[], Any], budget: float = 2.0) -> float:
    """The quickest of at least two runs, and of as many more as fit the budget; so never a cold one."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def in_new_process(work: Callable[..., Any], *arguments: Any) -> Any:
    """Peak memory belongs to a process, so each measurement gets its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def resident_bytes(field: str) -> int:
    """`VmRSS` now or `VmHWM` at the peak. Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * int(next(line for line in lines if line.startswith(field)).split()[1])


def added_peak_bytes(work: Callable[[], Any]) -> int:
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_bytes("VmRSS")
    work()
    return resident_bytes("VmHWM") - before


def compare(name: str, ours: float, theirs: float, unit: str) -> None:
    print(f"{name:<66} {ours:>9,.1f} {unit:<5} against {theirs:>9,.1f}  {theirs / ours:>6.1f}x", flush=True)


def report(name: str, value: float, unit: str) -> None:
    print(f"{name:<66} {value:>9,.1f} {unit}", flush=True)
