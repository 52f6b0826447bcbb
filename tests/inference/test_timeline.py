"""Timelines, tables of spans and the least confidence, on calls of synthetic speech."""

import io
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
import torch

import emolet
from benchmarks.calls import TONES, overlaps, tone
from emolet.cli.main import main
from emolet.inference import recordings, stretches
from tests.media import encode
from tests.small_corpus import RATE, utterance

EXAMPLE = Path(__file__).parents[2] / "examples" / "timeline.py"
STYLES = ["angry", "sad", "sad", "angry", "sad"]
pytestmark = pytest.mark.filterwarnings("ignore::emolet.BandwidthWarning")


def pause(seconds):
    return np.zeros(round(seconds * RATE))


def on_a_line(*parts):
    wave = np.concatenate(parts)
    return (wave + np.random.default_rng(0).normal(0, 1e-4, len(wave))).astype(np.float32)


def other_sounds():
    """Ringing, keys, a tune and hiss."""
    ringing = np.concatenate([tone(pitches, on, 0.5, RATE) for pitches, on, _ in TONES])
    keys = np.concatenate([tone((697, column), 0.1, 0.1, RATE) for column in (1209, 1336, 1477) * 3])
    notes = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9], 20) / 12)
    tune = np.concatenate([tone(note * np.arange(1, 5), 0.3, 0, RATE) for note in notes])
    return [0.3 * sound for sound in (ringing, keys, tune, np.random.default_rng(0).normal(0, 0.3, 4 * RATE))]


@pytest.fixture(scope="module")
def call():
    """Over 30 s, and the start and end of each turn in it."""
    parts, turns = [], []
    for number, (style, other) in enumerate(zip(STYLES, [*other_sounds(), pause(1)], strict=True)):
        parts += [other, pause(0.7), utterance(style, 100 + number), pause(0.7)]
        turns.append([sum(map(len, parts[:last])) / RATE for last in (-2, -1)])
    return on_a_line(*parts), np.array(turns)


@pytest.fixture(scope="module")
def path(speech_cell):
    return speech_cell / "model.safetensors"


@pytest.fixture(scope="module")
def model(path):
    return emolet.load(path)


@pytest.mark.parametrize("rate", [RATE, 44100])
def test_a_long_call_has_a_row_for_each_turn_and_none_for_other_sounds(model, call, rate):
    table = model.predict(soxr.resample(call[0], RATE, rate), rate)
    assert list(table["predicted"]) == STYLES
    np.testing.assert_allclose(table[["start", "end"]], call[1], atol=0.3)


def test_the_length_and_the_options_choose_the_rows(model, call):
    short = on_a_line(utterance("sad", 100), pause(2), utterance("angry", 101))
    assert len(model.predict(short, RATE)) == 1
    assert list(model.predict(short, RATE, timeline=True)["predicted"]) == ["sad", "angry"]
    assert list(model.predict(call[0], RATE, window=10)["start"][:3]) == [0, 10, 20]
    assert model.predict(short[:9], RATE, timeline=True).empty
    with pytest.raises(emolet.InputError, match="no window or step"):
        model.predict(short, RATE, timeline=True, window=2)


def test_a_monologue_is_cut_at_its_pauses(model):
    sentences = [utterance("angry", number) for number in range(20)]
    wave = on_a_line(*(part for sentence in sentences for part in (sentence, pause(0.3))))
    assert len(model.predict(wave[: 10 * RATE], RATE, timeline=True)) == 1
    table = model.predict(wave, RATE)
    middles = np.cumsum([len(sentence) / RATE + 0.3 for sentence in sentences]) - 0.15
    assert len(table) > 2 and (table["end"] - table["start"]).between(3, 17).all()
    assert np.abs(table["end"].to_numpy()[:, None] - middles).min(1).max() < 0.3


@pytest.mark.parametrize("frames", [1, 470, 471, 625, 20_000])
def test_speech_without_any_pause_is_covered_by_bounded_stretches(frames):
    scores = torch.stack([torch.ones(frames), torch.ones(frames), torch.rand(frames)], 1)
    firsts, lasts, *heard = stretches.group(scores).T.tolist()
    assert [*firsts, frames] == [0, *lasts] and heard == [firsts, lasts]
    assert max(np.subtract(lasts, firsts)) * 0.032 < 17


def test_each_channel_in_order_of_time_and_a_silent_one_is_no_error(path, call, predict, tmp_path):
    wave, turns = call
    first = np.arange(len(wave)) < turns[1, 1] * RATE + RATE / 2
    soundfile.write(file := tmp_path / "a.wav", np.stack([wave * ~first, 0 * wave, wave * first], 1), RATE)
    status, table, _ = predict(path, file, "--channel", "each", "--figure", tmp_path / "a.svg")
    assert status == 0 and list(table)[:3] == ["file", "channel", "start"]
    assert list(table["channel"]) == [2, 2, 0, 0, 0] and list(table["predicted"]) == STYLES
    assert "channel 2" in (tmp_path / "a.svg").read_text()
    short = emolet.load(path).predict([pause(2), utterance("sad", 100)[: 2 * RATE]], RATE, channel="each")
    assert list(short["channel"]) == [0, 1] and list(short["predicted"].fillna("")) == ["", "sad"]


def test_no_speech_is_a_warning_and_silence_an_error(path, predict, tmp_path):
    soundfile.write(tmp_path / "hold.wav", on_a_line(*other_sounds()), RATE)
    soundfile.write(tmp_path / "silent.wav", np.zeros((40 * RATE, 2)), RATE)
    status, table, errors = predict(path, tmp_path / "hold.wav", "--timeline", "--figure", tmp_path / "a.png")
    assert (
        status == 0 and table.empty and "no speech was found in" in errors and (tmp_path / "a.png").exists()
    )
    status, _, errors = predict(path, tmp_path / "silent.wav", "--channel", "each")
    assert status == 1 and "silent.wav is silent" in errors


def test_below_the_least_confidence_only_the_label_is_empty(path, call, predict, tmp_path):
    soundfile.write(file := tmp_path / "a.wav", call[0], RATE)
    shares = predict(path, file)[1].filter(like="p_")
    least = shares.max(axis=1).sort_values()[1:3].mean()
    table = predict(path, file, "--min-confidence", least)[1]
    assert table.filter(like="p_").equals(shares)
    assert table["predicted"].isna().equals(shares.max(axis=1) < least)
    for wrong in ("70", "nan"):
        assert "from 0 to 1" in predict(path, file, "--min-confidence", wrong)[2]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_of_spans_gives_a_row_for_each(path, model, call, predict, tmp_path, suffix):
    wave, turns = call
    soundfile.write(tmp_path / "a.wav", np.stack([0 * wave, wave], 1), RATE, "FLOAT")
    spans = pd.DataFrame(turns[::-1], columns=["Start", "End"]).assign(
        file="a.wav", channel="right", agent="Al"
    )
    spans.loc[5], spans.loc[6] = (0, 35, "a.wav", "left", "Bo"), (1, 999, "a.wav", "right", "Bo")
    write = spans.to_csv if suffix == "csv" else spans.to_excel
    write(file := tmp_path / f"spans.{suffix}", index=False)
    status, table, errors = predict(path, file)
    assert status == 1 and f"spans.{suffix}, row 8: " in errors and "has no span" in errors
    assert list(table["channel"]) == [1] * 5 + [0]
    assert list(table["predicted"].fillna("")) == [*STYLES[::-1], ""]
    np.testing.assert_allclose(table[["start", "end"]], spans[["Start", "End"]][:6], atol=1e-3)
    first, last = (turns[-1] * RATE).round().astype(int)
    assert table["p_sad"][0] == pytest.approx(model.predict(wave[first:last], RATE)["p_sad"][0], abs=1e-5)


def test_a_timeline_serves_as_a_table_and_a_bad_table_is_named(model, call, tmp_path):
    soundfile.write(tmp_path / "a.wav", call[0], RATE)
    model.predict_file(tmp_path / "a.wav").assign(file="a.wav").to_csv(file := tmp_path / "spans.csv")
    assert list(model.predict_spans(file)["predicted"]) == STYLES
    file.write_text("clip,start,end\na.wav,soon,2")
    with pytest.raises(emolet.InputError, match="has no column 'file'"):
        model.predict_spans(file)
    with pytest.raises(emolet.InputError, match=r"spans\.csv, row 2: 'soon' is not a time"):
        model.predict_spans(file, columns={"file": "clip"})


def test_turns_late_in_a_long_file_are_found_in_bounded_memory(model, call, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", wave := np.r_[pause(590), call[0]], RATE, "ULAW")
    monkeypatch.setattr(recordings, "_VALUES_PER_READ", 1 << 18)
    model.predict(call[0], RATE)
    tracemalloc.start()
    table = model.predict_file(tmp_path / "a.wav")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert list(table["predicted"]) == STYLES and peak < len(wave) * 4 / 3
    assert (overlaps(call[1] + 590, table[["start", "end"]].to_numpy()).diagonal() > 1).all()


def test_the_example_gives_the_same_timeline_without_torch(whisper_model, call, tmp_path):
    pytest.importorskip("onnxruntime")
    graph, file = tmp_path / "timeline.onnx", tmp_path / "call.m4a"
    assert main(["export", str(whisper_model), "--timeline", "-o", str(graph)]) == 0
    monologue = np.concatenate([utterance("sad", number) for number in range(9)])
    wave = soxr.resample(np.r_[call[0], pause(2), monologue, pause(2)], RATE, 44100)
    file.write_bytes(encode("ipod", "aac", [0 * wave, wave], rate=44100))

    def example(channel):
        command = [sys.executable, "-I", "-X", "importtime", EXAMPLE, graph, file, channel]
        run = subprocess.run(command, capture_output=True, text=True, check=True)
        imported = {line.rpartition("| ")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
        assert "onnxruntime" in imported and not imported & {"torch", "transformers", "emolet"}
        return pd.read_csv(io.StringIO(run.stdout))

    expected = emolet.load(whisper_model).predict_file(file, channel=1)
    assert len(expected) > len(STYLES) and example("0").empty
    pd.testing.assert_frame_equal(example("1"), expected, check_dtype=False, atol=2e-3, rtol=0)


def test_a_model_of_other_sounds_has_no_graph_of_a_timeline(cell_of, tmp_path, capsys):
    pytest.importorskip("onnxruntime")
    model = cell_of("logmel") / "model.safetensors"
    assert main(["export", str(model), "--timeline", "-o", str(tmp_path / "a.onnx")]) == 1
    assert "without --timeline" in capsys.readouterr().err


@pytest.mark.parametrize("start", [0, 30, 200])
def test_a_monologue_is_cut_within_itself_wherever_it_starts(start):
    scores = torch.tensor([0, 0, -90.0]).repeat(start + 700 + 30, 1)
    scores[start : start + 700] = torch.tensor([1, 1, -20.0])
    scores[start + 20 : start + 24, 2] = -25  # Softer, but too near the start for a cut.
    firsts, lasts = stretches.group(scores)[:, :2].T.tolist()
    assert (firsts[0], lasts[-1]) == (start, start + 700) and firsts[1:] == lasts[:-1]
    assert len(firsts) == 3 and min(np.subtract(lasts, firsts)) > 100
