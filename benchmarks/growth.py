"""Every feature through Python, `emolet` and Snakemake, at a usual size and at ten times that."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import torch

import emolet
from benchmarks.timing import batch, best_seconds, speech
from emolet.config.study import Study
from emolet.frontends.base import build_frontend

RATE = 22050
CLIPS, CLIP_SECONDS, RECORDING_SECONDS = 200, 4.3, 47
FRONTENDS = ("stft", "logmel", "morlet", "superlet", "leaf", "lfst", "ktransform", "sinc", "lmorlet", "svm")
STUDY = """
corpora: {mine: {manifest: labels.csv, sample_rate: 16000}}
systems: [logmel, lfst, ktransform_joint, dual_stream, svm]
training: {epochs: 1}
seeds: 1
measures: [cost, example]
"""
# A child's peak memory starts from its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


def write_corpus(corpus: Path, folder: Path, scale: int) -> None:
    """Cuts of 1 to 6 s under random labels, and one long recording."""
    random, wave, rows = np.random.default_rng(0), speech(corpus, RATE).numpy(), ["file,label,speaker"]
    (folder / "clips").mkdir()
    for clip in range(CLIPS * scale):
        start, samples = random.integers(len(wave) - 6 * RATE), random.integers(RATE, 6 * RATE)
        soundfile.write(folder / f"clips/{clip}.wav", 0.9 * wave[start : start + samples], RATE)
        rows.append(f"clips/{clip}.wav,class{random.integers(5)},s{clip % (10 * scale)}")
    (folder / "labels.csv").write_text("\n".join(rows))
    (folder / "study.yaml").write_text(STUDY)
    soundfile.write(folder / "long.flac", 0.9 * np.resize(wave, RECORDING_SECONDS * scale * RATE), RATE)


def commands(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """In an order in which each finds what it needs, and does only its own work."""
    study = ["--configfile", "study.yaml"]
    run = ["run", "--cores", "1", *study]
    yield "check", ["check", "labels.csv"]
    yield "init", ["init", "labels.csv", "-o", "made.yaml"]
    yield "plan --no-probe", ["plan", "--no-probe", *study]
    yield "run: dry run", [*run, "--dry-run"]
    yield "run: clips and splits", [*run, "--until", "split_clips"]
    yield "run: two caches", [*run, "--until", "cache_features"]
    yield "run: five cells of one epoch, a GAN, tables", ["run", "results/tables/table3.csv", *run[1:]]
    yield "run: measures and report", ["run", "results/report.html", *run[1:]]
    yield "run: nothing to do", ["run", "results/report.html", *run[1:]]
    yield "run: publish", ["run", "publish", *run[1:]]
    yield "status", ["status"]
    yield "clean", ["clean"]
    for system in ("lfst", "dual_stream"):
        yield f"predict with {system}, all clips", ["predict", str(model_of(folder, system)), "clips"]
    yield "predict with lfst, the recording", ["predict", str(model_of(folder, "lfst")), "long.flac"]
    yield "transform the recording to .npy", ["transform", "long.flac", "-o", "map.npy"]
    yield "transform the recording to .png", ["transform", "long.flac", "-o", "map.png"]


def model_of(folder: Path, system: str) -> Path:
    return next(folder.glob(f"results/cells/mine/speaker/{system}/*/model.safetensors"))


def watch(folder: Path, arguments: list[str]) -> list[float]:
    """Seconds by the clock and of the processor, and megabytes at the peak."""
    program = [sys.executable, "-c", WATCHER, sys.executable, "-m", "emolet", *arguments]
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return list(map(float, done.stdout.split()))


def python_calls(corpus: Path, folder: Path, scale: int) -> Iterator[tuple[str, Callable[[], object]]]:
    wave = batch(corpus, 1, CLIP_SECONDS * scale, RATE)
    for name in FRONTENDS:
        settings = Study().system(name).frontend
        frontend = build_frontend(settings, RATE)
        yield f"{settings.kind}, forward", torch.no_grad()(lambda frontend=frontend: frontend(wave))
        if settings.learned:
            yield f"{settings.kind}, and backward", lambda own=frontend: own(wave).values.sum().backward()
    for system in ("logmel", "lfst", "ktransform_joint", "dual_stream", "svm"):
        model = emolet.load(model_of(folder, system))
        yield f"predict with {system}", lambda model=model: model.predict(wave[0], RATE, window=60)


def main(corpus: Path, device: str) -> None:
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        folders = {1: Path(small), 10: Path(large)}
        for scale, folder in folders.items():
            write_corpus(corpus, folder, scale)
        print(f"{'emolet':<46}{'s':>7}{'CPU s':>7}{'MB':>7}   at ten times the size")
        for steps in zip(*map(commands, folders.values()), strict=True):
            found = [watch(folder, words) for folder, (_, words) in zip(folders.values(), steps, strict=True)]
            figures = "".join(f"{clock:7.1f}{cpu:7.1f}{peak:7.0f}" for clock, cpu, peak in found)
            print(f"{steps[0][0]:<46}{figures}", flush=True)
        print(f"{'Python, ms a second of audio':<46}{CLIP_SECONDS:>5} s{10 * CLIP_SECONDS:>5.0f} s")
        for calls in zip(*(python_calls(corpus, *pair[::-1]) for pair in folders.items()), strict=True):
            times = [best_seconds(call, 0.3) / scale for scale, (_, call) in zip(folders, calls, strict=True)]
            figures = "".join(f"{1000 * seconds / CLIP_SECONDS:7.2f}" for seconds in times)
            print(f"{calls[0][0]:<46}{figures}", flush=True)
