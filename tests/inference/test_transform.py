import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from matplotlib.image import imread

from emolet import LFST
from emolet.cli.main import main
from emolet.config.builtin.filter_banks import FILTER_BANKS


@pytest.fixture(autouse=True)
def tone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wave = np.float32(0.5 * np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000))
    soundfile.write("$a_b^$.wav", wave, 8000, "FLOAT")
    return wave


def transform(*arguments):
    return main(["transform", "$a_b^$.wav", *map(str, arguments)])


def test_the_array_is_the_frontends(tone):
    assert transform("-o", "map.npy", "--set", "bands=20", "--set", "hop_ms=5") == 0
    assert np.allclose(
        np.load("map.npy"), LFST(8000, 20, hop=40)(torch.from_numpy(tone)[None]).values[0].detach(), atol=1e-5
    )


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW"])
def test_every_encoding_gives_the_same_level_and_peak(subtype, tone):
    soundfile.write("$a_b^$.wav", tone, 8000, subtype)
    assert transform("-o", "map.npz", "--start", 0.25, "--end", 0.75) == 0
    stored = np.load("map.npz")
    middle = stored["values"][0, :, 25]
    assert stored["frequencies"][middle.argmax()] == pytest.approx(1000, rel=0.03)
    assert middle.max() == pytest.approx(0.25, rel=0.04) and stored["times"][25] == pytest.approx(0.5)


@pytest.mark.parametrize("kind", FILTER_BANKS)
def test_every_frontend_gives_a_picture(kind):
    assert transform("--frontend", kind) == 0
    assert imread(f"$a_b^$-{kind}.png").std() > 0.1


def test_a_models_frontend_has_its_learned_bands(model):
    assert transform("--model", model, "-o", "map.npz") == 0
    learned = pd.read_csv(model.with_name("frontend.csv")).query("stage == 'after'")["frequency"]
    assert np.allclose(np.load("map.npz")["frequencies"], learned)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["-o", "map.wav"], "must end in"),
        (["--set", "bnds=3"], "did you mean 'bands'"),
        (["--set", "f_max=7600"], "Nyquist"),
        (["--start", 5], "no span"),
        (["--end", 1e6], "--start and --end"),
    ],
)
def test_bad_requests_are_named(arguments, problem, capsys):
    assert transform(*arguments) == 1
    assert problem in capsys.readouterr().err
