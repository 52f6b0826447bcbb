"""How well the timelines of made-up calls agree with their clips: `python -m benchmarks.timelines`.

Each test speaker of each cell gives one call, which that cell's model hears at 16 kHz and through a telephone
line. Debian's package asterisk-moh-opsound-wav has hold music.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import emolet
from benchmarks.calls import Call, build_call, judge
from emolet.corpora.files import audio_files
from emolet.inference.predictor import Predictor

# How much wider a clip is cut for the control, in seconds. It is no whole number of any model's frames.
WIDER = 0.105


def calls(cell: Path, corpus: Path, noise: Path, music: Path, tuning: bool, clips: int) -> Iterator[Call]:
    """Tuning has its own noise and music: ESC-10's first two folds, and every other piece."""
    files = {file.stem: file for file in audio_files(corpus)}
    noises = sorted(file for file in audio_files(noise) if (file.name[0] in "12") == tuning)
    pieces = sorted(audio_files(music))[int(tuning) :: 2]
    for speaker, rows in pd.read_parquet(cell / "predictions.parquet").groupby("speaker"):
        random = np.random.default_rng(list(str(speaker).encode()))
        chosen = random.permutation(rows["clip_id"])[:clips]
        yield build_call([files[Path(clip).name] for clip in chosen], noises, pieces, random)


def clip_labels(model: Predictor, call: Call, wider: float = 0) -> list[str | None]:
    """What the model says of each clip, cut from the call where it was put in."""
    bounds = ((np.array(call.turns) + np.array([-wider, wider])) * call.rate).round().astype(int)
    return [model.predict(call.wave[first:last], call.rate)["predicted"][0] for first, last in bounds]


def summary(counts: list[dict]) -> pd.DataFrame:
    table = pd.DataFrame(counts).groupby("line").sum()
    for name in table.filter(like="same"):
        table[f"{name} %"] = 100 * table.pop(name) / table["turns"]
    table["not speech %"] = 100 * table.pop("not speech s") / table["labelled s"]
    return table.round(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.timelines", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of the cells' corpus")
    parser.add_argument("cells", type=Path, nargs="+", help="folders of cells of the protocol speaker")
    parser.add_argument("--noise", type=Path, required=True, help="the folder of ESC-10")
    parser.add_argument("--music", type=Path, required=True, help="a folder of pieces of over 70 s")
    parser.add_argument("--model", help="to use instead of the cells' own")
    parser.add_argument("--clips", type=int, default=100, help="the most in one call")
    parser.add_argument("--tuning", action="store_true", help="take the noise and music kept for tuning")
    given = parser.parse_args()
    warnings.simplefilter("ignore", emolet.BandwidthWarning)
    counts = []
    for cell in given.cells:
        model = emolet.load(given.model or cell / "model.safetensors")
        for wide in calls(cell, given.corpus, given.noise, given.music, given.tuning, given.clips):
            for line, call in {"16 kHz": wide, "telephone": wide.through_telephone()}.items():
                own, control = (clip_labels(model, call, wider) for wider in (0, WIDER))
                scores = judge(call, model.predict(call.wave, call.rate, timeline=True), own)
                same = sum(one == other for one, other in zip(own, control, strict=True))
                counts.append({"line": line, **scores, "same if cut wider": same})
    print(summary(counts).to_string())
