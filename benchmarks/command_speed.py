"""Whole commands as users start them, and prediction with a model of the size `cpu`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
import torch

import emolet
from benchmarks.timing import batch, best_seconds, report
from emolet.audio.preprocessing import Preprocessing
from emolet.config.study import Study
from emolet.models.classifier import build_classifier
from emolet.store.model_file import ModelCard, write_model

# A child's peak memory starts from its parent's, so the command reports its own.
_PROGRAM = """
import sys
from emolet.cli.main import main
status = main()
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
sys.exit(status)
"""


def run(folder: Path, *arguments: str) -> tuple[float, str]:
    environment, start = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}, time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, done.stdout


def write_untrained_model(path: Path) -> None:
    """Training changes the weights, and hardly the work."""
    system = Study().system("lfst")
    card = ModelCard(
        labels=tuple("abcdefg"),
        system=system,
        preprocessing=Preprocessing(),
        needs_speech=False,
        bandwidth=8000,
        temperature=1,
        validation={},
        provenance={},
    )
    write_model(path, build_classifier(system, 16000, 7), card)


def main(corpus: Path, device: str) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        report("emolet --help", min(run(folder, "-m", "emolet", "--help")[0] for _ in range(3)), "s")
        dry_run = ["run", "--dry-run", "--config", "datasets=[emodb]", "folds=10", "seeds=200"]
        report("dry run of 1,000 cells", min(run(folder, "-m", "emolet", *dry_run)[0] for _ in range(2)), "s")

        write_untrained_model(folder / "model")
        model, clip = emolet.load(folder / "model", device), batch(corpus, 1, 3)[0]
        report(
            "predict in Python, a clip of 3 s",
            3 / best_seconds(lambda: model.predict(clip, 16000)),
            "x real time",
        )
        for title, seconds in (("a file of 3 s", 3), ("a file of an hour", 3600)):
            soundfile.write(folder / "speech.wav", batch(corpus, 1, seconds)[0].numpy(), 16000)
            taken, output = run(folder, "-c", _PROGRAM, "predict", "model", "speech.wav", "--device", device)
            peak = 1024 * int(output.split()[-1]) / 1e6
            report(
                f"emolet predict, {title}",
                taken,
                f"s, {seconds / taken:.0f}x real time, {peak:,.0f} MB at the peak",
            )
