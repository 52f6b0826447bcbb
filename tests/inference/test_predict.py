import json
import pickle
import shutil
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import emolet
from emolet.config.builtin.filter_banks import FILTER_BANKS
from emolet.inference import predictor, recordings
from emolet.inference.windows import spans
from emolet.store.model_file import FORMAT_VERSION
from tests.small_corpus import COLUMNS, RATE, buzz

STORED = Path(__file__).parent / "stored"


def sound(pitch, seconds=0.5, rate=RATE):
    return buzz(pitch, seconds, np.random.default_rng(1), rate)


@pytest.mark.parametrize(
    ("kind", "corpus"),
    [
        *((kind, {}) for kind in FILTER_BANKS),
        ("lfst", {"sample_rate": 11025, "trim_silence": True, "telephone": True}),
    ],
)
def test_a_test_clips_original_file_gets_the_stored_probabilities(
    kind, corpus, cell_of, small_corpus, predict
):
    cell = cell_of(kind, **corpus)
    stored = pd.read_parquet(cell / "predictions.parquet")[::-1]
    files = [str(small_corpus.parent / f"{clip}.wav") for clip in stored["clip_id"]]
    status, table, errors = predict(cell / "model.safetensors", *files)
    assert (status, errors) == (0, "")
    assert list(table) == ["file", "start", "end", "predicted", *COLUMNS] and list(table["file"]) == files
    assert np.allclose(table[COLUMNS], stored[COLUMNS], atol=1e-4)


def test_arrays_of_any_usual_form_agree_with_the_file(model, tmp_path):
    loaded, pcm = emolet.load(model), np.int16(sound(330) * 32767)
    soundfile.write(tmp_path / "a.wav", pcm, RATE)
    expected, both = loaded.predict_file(tmp_path / "a.wav"), np.stack([pcm, pcm]) / 32768
    assert list(expected["predicted"]) == ["high"]
    for wave in (pcm, both, both.T, torch.tensor(both[:1]), list(both[0])):
        pd.testing.assert_frame_equal(loaded.predict(wave, RATE), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("wave", "rate", "problem"),
    [
        ([], RATE, "must be numbers"),
        (np.full(99, np.nan), RATE, "not finite"),
        (np.zeros(99), RATE, "silent"),
        (np.int16([1, -1] * 99), RATE, "silent"),
        (sound(110), 8, "rate"),
        (np.ones((99, 99)), RATE, "one at a time"),
    ],
)
def test_a_bad_wave_is_named(model, wave, rate, problem):
    with pytest.raises(emolet.InputError, match=problem):
        emolet.load(model).predict(wave, rate)


def test_channels_that_differ_must_be_chosen(model, predict, tmp_path):
    soundfile.write(call := tmp_path / "call.wav", np.stack([sound(110), sound(330)], 1), RATE)
    status, table, errors = predict(model, call)
    assert status == 1 and table.empty and "--channel" in errors
    assert [predict(model, call, "--channel", side)[1]["predicted"][0] for side in ("left", "1")] == [
        "low",
        "high",
    ]


def test_bad_files_lose_no_others_results(model, predict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder/below").mkdir(parents=True)
    Path("bare").mkdir()
    for name in ("=1+1.wav", "folder/b.FLAC", "folder/below/a.ogg"):
        soundfile.write(name, sound(110), RATE)
    soundfile.write("silent.wav", np.zeros(800), RATE)
    Path("text.wav").write_text("no audio")
    Path("folder/notes.txt").touch()
    status, table, errors = predict(
        model, "text.wav", "=1+1.wav", "missing.wav", "folder", "silent.wav", "bare"
    )
    assert status == 1 and list(table["file"]) == ["'=1+1.wav", "folder/b.FLAC", "folder/below/a.ogg"]
    assert [line.split()[1] for line in errors.splitlines()] == [
        "text.wav",
        "missing.wav",
        "silent.wav",
        "bare",
    ]


def test_an_event_at_the_end_of_a_long_file_is_found_in_bounded_memory(model, tmp_path, monkeypatch):
    wave = np.concatenate([sound(110, 10), np.zeros(3580 * RATE, np.float32), sound(330, 11)])
    soundfile.write(tmp_path / "hour.wav", wave, RATE)
    loaded = emolet.load(model)
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", 1 << 20)
    tracemalloc.start()
    table = loaded.predict_file(tmp_path / "hour.wav")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    heard = table.dropna()
    assert list(zip(heard["start"], heard["predicted"], strict=True)) == [
        (0, "low"),
        (5, "low"),
        (3590, "high"),
        (3595, "high"),
    ]
    assert len(table) == 720 and table["end"].iloc[-1] == 3601 and peak < wave.nbytes / 4


def test_reading_in_pieces_changes_nothing(model, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", wave := sound(190, 7.3), RATE, "FLOAT")
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", 13001)
    loaded = emolet.load(model)
    assert loaded.predict_file(tmp_path / "a.wav", window=1, step=0.4).equals(
        loaded.predict(wave, RATE, window=1, step=0.4)
    )


@pytest.fixture
def four_threads():
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(1)


@pytest.mark.parametrize("kind", ["stft", "leaf", "lfst"])
def test_threads_keep_order_errors_and_probabilities(kind, cell_of, small_corpus, predict, request):
    files = sorted(small_corpus.parent.glob("*.wav"))[::3]
    arguments = (
        cell_of(kind) / "model.safetensors",
        files[0],
        *files[:9],
        "missing.wav",
        *files[9:],
        "--window",
        0.2,
    )
    _, alone, expected = predict(*arguments)
    request.getfixturevalue("four_threads")
    status, together, errors = predict(*arguments)
    assert together.equals(alone) and (status, errors) == (1, expected) and len(alone) > len(files)
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == 4


def test_a_clip_that_the_front_end_refuses_loses_no_others_results(model, predict, tmp_path, monkeypatch):
    transform = emolet.LFST.transform

    def choosy(lfst, wave, lengths):
        if wave.shape[1] > RATE:
            raise emolet.InputError("too long")
        return transform(lfst, wave, lengths)

    monkeypatch.setattr(emolet.LFST, "transform", choosy)
    soundfile.write(long := tmp_path / "long.wav", sound(110, 2), RATE)
    soundfile.write(short := tmp_path / "short.wav", sound(110), RATE)
    status, table, errors = predict(model, long, short)
    assert (status, list(table["file"]), errors) == (1, [str(short)], "error: too long\n")


def test_a_file_that_is_damaged_near_its_end_gives_no_rows(model, predict, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", RATE)
    soundfile.write(tmp_path / "a.wav", np.append(sound(110, 3), np.nan), RATE, "FLOAT")
    status, table, errors = predict(model, tmp_path / "a.wav", "--window", 1)
    assert status == 1 and table.empty and "a.wav" in errors


@given(st.integers(1, 10**6), st.floats(0.1, 60), st.floats(0.1, 1))
def test_windows_cover_the_recording(samples, window, share):
    cut = np.array(list(spans(samples, RATE, window, max(0.01, share * window))))
    assert cut[0, 0] == 0 and cut[-1, 1] == samples
    assert (cut[1:, 0] <= cut[:-1, 1] + 1).all() and (np.diff(cut) <= 1.5 * window * RATE + 1).all()


def test_up_to_thirty_seconds_are_one_row_and_a_model_of_other_sounds_keeps_windows(model):
    loaded, wave = emolet.load(model), sound(110, 31)
    assert [len(loaded.predict(wave[:samples], RATE)) for samples in (30 * RATE, 30 * RATE + 1)] == [1, 6]
    assert list(loaded.predict(wave[: 10 * RATE], RATE, timeline=True)["end"]) == [5, 10]


def test_unlike_bandwidth_is_warned_of(model, predict, tmp_path):
    soundfile.write(tmp_path / "wide.wav", sound(110, rate=16000), 16000)
    status, table, errors = predict(model, tmp_path / "wide.wav")
    assert status == 0 and len(table) == 1 and "wide.wav has a bandwidth of 8,000 Hz" in errors

    wide = emolet.load(model)
    wide.card = wide.card.model_copy(
        update={
            "bandwidth": 20000,
            "preprocessing": wide.card.preprocessing.model_copy(update={"sample_rate": 16000}),
        }
    )
    with pytest.warns(emolet.BandwidthWarning):
        wide.predict(sound(110), RATE)
    with warnings.catch_warnings(action="error"):
        wide.predict(sound(110, rate=16000), 16000)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_bandwidth_comes_from_the_first_labelled_windows(model, monkeypatch, threads):
    measured = []
    monkeypatch.setattr(predictor, "bandwidth", lambda wave, rate: measured.append(rate) or 1000)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    recording = np.concatenate([np.zeros(4 * RATE), np.resize(sound(110), 8 * RATE)])
    with pytest.warns(emolet.BandwidthWarning, match="1,000 Hz"):
        table = emolet.load(model).predict(recording, RATE, window=0.1)
    # Threads work a few windows ahead.
    assert table["predicted"].count() == 80 and 32 <= len(measured) <= 32 + 3 * (threads - 1)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_what_is_no_model_file_is_refused_and_never_run(model, predict, tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-100])
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign")
    for name in ("pickle", "cut", "foreign", "missing"):
        status, _, errors = predict(tmp_path / name, "a.wav")
        assert status == 1 and name in errors
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path):
    with safe_open(shutil.copy(model, tmp_path), "pt") as file:
        header = json.loads(file.metadata()["emolet"]) | {"format_version": 99}
    save_file(load_file(model), tmp_path / "newer", {"emolet": json.dumps(header)})
    with pytest.raises(emolet.InputError, match=r"version 99.*upgrade"):
        emolet.load(tmp_path / "newer")


def test_a_file_of_every_format_version_is_stored():
    versions = {file.stem.partition("-")[0] for file in STORED.glob("*.safetensors")}
    assert versions == {f"version{number}" for number in range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize("file", sorted(STORED.glob("*.safetensors")), ids=lambda file: file.stem)
def test_files_of_every_format_version_still_predict_what_they_did(file):
    version, system = file.stem.split("-")
    expected = json.loads((STORED / f"{version}.json").read_text())[system]
    assert np.allclose(emolet.load(file).predict(sound(150), RATE)[COLUMNS], expected, atol=1e-3)
