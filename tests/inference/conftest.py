import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile

from emolet.cli.main import main
from emolet.config.study import Study
from emolet.corpora.clips import Clips
from tests.small_corpus import HISS, RATE, clips_of, tiny_system, train, utterance


@pytest.fixture(scope="session")
def cell_of(small_corpus, tmp_path_factory):
    """The folder of a cell of the given front-end, trained once."""

    @cache
    def trained(kind, recipe="default", **corpus):
        folder = tmp_path_factory.mktemp(kind)
        system = tiny_system(kind, recipe, training={"epochs": 10})
        return train(system, clips_of(small_corpus, folder / "clips", **corpus), folder)

    return trained


@pytest.fixture
def model(cell_of):
    return cell_of("lfst") / "model.safetensors"


@pytest.fixture
def predict(capsys):
    def run(*arguments):
        capsys.readouterr()
        status = main(["predict", *map(str, arguments)])
        output, errors = capsys.readouterr()
        return status, pd.read_csv(io.StringIO(output)) if output else None, errors

    return run


@pytest.fixture(scope="session")
def speech_cell(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("speech"), ["file,label,speaker"]
    for number in range(48):
        style, speaker = ("angry", "sad")[number % 2], number // 8
        wave = np.r_[HISS / 300, utterance(style, number, 110 + 6 * speaker)]
        soundfile.write(folder / f"{number}.wav", HISS if number == 5 else wave, RATE, "FLOAT")
        rows.append(f"{number}.wav,{style},s{speaker}")
    (folder / "labels.csv").write_text("\n".join(rows))
    # So small a network learns this from about three starts in four. This one is among them.
    system = tiny_system("logmel", model={"band_stride": 1}, training={"epochs": 15, "crop_seconds": 1})
    return train(system, clips_of(folder / "labels.csv", folder / "clips"), folder)


@pytest.fixture(scope="session")
def whisper_model(speech_cell, tmp_path_factory):
    """A probe on a tiny Whisper, trained on the same speech."""
    from tests.tiny_encoders import save_whisper

    folder = tmp_path_factory.mktemp("whisper")
    save_whisper(folder / "encoder")
    system = Study(frontend={"encoder": str(folder / "encoder")}, recipe="clean").system("whisper")
    return train(system, Clips(speech_cell / "clips", speech_cell / "clips"), folder) / "model.safetensors"
