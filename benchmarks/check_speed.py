"""How long a large table of labels takes: `emolet check`, and the digest that the Snakefile asks for.

Run as `python -m benchmarks.check_speed`. Every row has its own file, which takes about 1.7 GB of disk.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import soundfile

from emolet.cli import check
from emolet.corpora.digests import SETTLING_NS, corpus_contents

RATE = 8000
LABELS = ("angry", "happy", "neutral", "sad", "worried")


def write_corpus(folder: Path, rows: int) -> Path:
    """One second of 16-bit noise a row, different in each, under 500 speakers."""
    rng = np.random.default_rng(0)
    lines = ["file,label,speaker"]
    for row in range(rows):
        speaker = f"s{row % 500:03}"
        (folder / speaker).mkdir(exist_ok=True)
        soundfile.write(
            folder / speaker / f"{row}.wav", rng.integers(-8000, 8000, RATE, dtype=np.int16), RATE
        )
        lines.append(f"{speaker}/{row}.wav,{LABELS[rng.integers(len(LABELS))]},{speaker}")
    table = folder / "labels.csv"
    table.write_text("\n".join(lines), encoding="utf-8")
    return table


def measure(table: Path) -> dict[str, float]:
    parser = argparse.ArgumentParser()
    check.add_arguments(parser)
    arguments = parser.parse_args([str(table)])
    settings, root = check.open_source(arguments)

    def run_check() -> None:
        with redirect_stdout(io.StringIO()) as report:
            if check.run(arguments):
                raise RuntimeError(report.getvalue())

    time.sleep(SETTLING_NS / 1e9)  # digests of fresh files are not kept
    return {
        "emolet check": _seconds(run_check),
        "content digest, first": _seconds(lambda: corpus_contents(settings, root, root / "cache")),
        "content digest, again": _seconds(lambda: corpus_contents(settings, root, root / "cache")),
    }


def _seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def main(*_: object, rows: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        times = measure(write_corpus(Path(folder), rows))
    print(f"{'step':<24}{'rows':>9}{'seconds':>9}")
    for step, seconds in times.items():
        print(f"{step:<24}{rows:>9,}{seconds:>9.1f}")


if __name__ == "__main__":
    main()
