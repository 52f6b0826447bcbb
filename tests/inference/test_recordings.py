import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

from emolet.audio.decoding import read_audio
from emolet.cli.main import main
from emolet.inference import recordings
from emolet.inference.recordings import Cutter
from emolet.inference.windows import Cutting
from tests.media import encode, voice

RATE = 16000
MODEL = Path(__file__).parent / "stored" / "version3-lfst.safetensors"
ANNA, BEN = voice(9), voice(9, pitch=700)


def joined(windows):
    return np.concatenate([window.wave for window in windows])


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ([ANNA, -ANNA], ANNA),
        ([ANNA, -0.6 * ANNA], 0.8 * ANNA),
        ([ANNA + 0.5, 0.5 - ANNA], ANNA),
        ([ANNA, BEN - ANNA], ANNA - BEN / 2),
        ([BEN, ANNA, -ANNA], (BEN + 2 * ANNA) / 3),
        ([ANNA, np.r_[ANNA[: RATE * 5], -ANNA[RATE * 5 :]] * 0.9], ANNA),
        ([ANNA, BEN], (ANNA + BEN) / 2),
        ([ANNA, ANNA + BEN], ANNA + BEN / 2),
        ([0 * ANNA, ANNA], ANNA / 2),
        # Only the whole file tells the signs: in the first piece, one channel is silent.
        ([ANNA * (np.arange(9 * RATE) > RATE * 3), -ANNA], ANNA * (1 + (np.arange(9 * RATE) > RATE * 3)) / 2),
    ],
)
def test_a_mix_cancels_nothing(channels, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", RATE)
    soundfile.write(path := tmp_path / "a.wav", np.stack(channels, 1), RATE, "FLOAT")
    for mix in (
        read_audio(path, "mix")[0],
        joined(Cutter(Cutting(1), "mix", None).file(path)),
        joined(Cutter(Cutting(1), "mix", None).wave(np.stack(channels), RATE)),
    ):
        np.testing.assert_allclose(mix, expected, atol=1e-6)


def test_a_long_compressed_file_is_windowed_in_bounded_memory(tmp_path, monkeypatch):
    (path := tmp_path / "a.m4a").write_bytes(encode("ipod", "alac", wave := voice(120)))
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", RATE)
    tracemalloc.start()
    for window in Cutter(Cutting(), None, None).file(path):
        assert np.abs(window.wave - wave[window.first : window.first + 5 * RATE]).max() < 1e-4
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert window.first == 115 * RATE and peak < wave.nbytes / 3


def test_no_recording_in_a_folder_is_skipped_in_silence(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    phone = encode("ipod", "aac", voice(1))
    heard = {"a.M4A": phone, "b.webm": encode("webm", "libopus", voice(1)), "c": phone, "d.txt": phone}
    refused = {"e.m4a": phone[:999], "f.pcm": voice(1).tobytes(), "g.silk": b"\2#!SILK_V3\0\1"}
    hidden = {".h.m4a": phone, ".old/i.m4a": phone}
    beside = {"README": b"Calls", "a.lab": "Wut, öfter".encode(), "a.png": b"\x89PNG\0", "._a.M4A": b"\0\5"}
    Path(".old").mkdir()
    for name, content in (heard | refused | hidden | beside).items():
        Path(name).write_bytes(content)
    assert main(["predict", str(MODEL), "."]) == 1
    output, errors = capfd.readouterr()
    assert [line.split(",")[0] for line in output.splitlines()[1:]] == list(heard)
    reported = [line.split()[:2] for line in errors.splitlines() if "bandwidth" not in line]
    assert reported == [["warning:", ".h.m4a"], ["warning:", ".old"], *(["error:", name] for name in refused)]
