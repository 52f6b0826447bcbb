"""Corpora without labels: their readers, and the clusters that label them."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from scipy.signal import lfilter, sawtooth

from emolet.cli import init
from emolet.corpora.clustering import label_by_clusters
from emolet.errors import InputError
from tests.corpora.listing import listed

RATE = 8000
VOICES = ((100, 500), (260, 2200))  # pitch and resonance, in Hz


def voice(number):
    """Two clips in three are of the low voice, and each differs a little from the others."""
    rng = np.random.default_rng(number)
    pitch, resonance = np.array(VOICES[number % 3 == 0]) * rng.uniform(0.97, 1.03, 2)
    pulses = sawtooth(2 * np.pi * pitch * np.arange(2400) / RATE) + rng.normal(0, 0.02, 2400)
    wave = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * resonance / RATE), 0.95**2], pulses)
    return (0.5 * wave / np.abs(wave).max()).astype(np.float32)


@pytest.fixture
def speak(tmp_path):
    def write(pattern, count=42):
        for number in range(count):
            path = tmp_path / pattern.format(number=number, speaker=number % 4)
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, voice(number), RATE)

    return write


def test_librispeech_has_parts_by_subset(record, local):
    for name in (
        "dev-clean/84/12/84-12-0000",
        "test-other/7/3/7-3-0001",
        "train-clean-100/19/198/19-198-0000",
    ):
        record(f"LibriSpeech/{name}.flac")
    assert listed(local("librispeech"), "speaker", "part") == [
        ("19-198-0000", "19", "train"),
        ("7-3-0001", "7", "test"),
        ("84-12-0000", "84", "validation"),
    ]


def test_tedlium_reads_each_talk_once_and_joins_a_speakers_talks(tmp_path, record, local):
    talks = {"data": ["AlGore_2006", "AlGore_2008P"], "legacy/test": ["BillGates_2010"]}
    talks["speaker-adaptation/dev"] = ["AlGore_2006", "BillGates_2010"]
    for folder, names in talks.items():
        (tmp_path / folder / "stm").mkdir(parents=True)
        for talk in names:
            record(f"{folder}/sph/{talk}.sph", seconds=1, format="NIST")
            (tmp_path / folder / f"stm/{talk}.stm").write_text(
                ";; a comment\n"
                f"{talk} 1 inter_segment_gap 0 0.1 <o,,unknown> ignore_time_segment_in_scoring\n"
                f"{talk} 1 {talk} 0.1 0.45 <o,f0,male> thank you\n{talk} 1 S1 0.5 0.9 <NA>\n"
            )
    assert listed(local("tedlium"), "speaker", "part") == [
        (f"{talk}@{span}", talk.partition("_")[0], part)
        for talk, part in [("AlGore_2006", "train"), ("AlGore_2008P", "train"), ("BillGates_2010", "test")]
        for span in ("0.1-0.45", "0.5-0.9")
    ]
    assert all(file.is_file() for _, file in listed(local("tedlium"), "file"))
    (tmp_path / "data/stm/AlGore_2006.stm").write_text("AlGore_2006 1 AlGore_2006 0,1 nan <NA> text\n")
    with pytest.raises(InputError, match=r"AlGore_2006\.stm, line 1"):
        listed(local("tedlium"))


def test_css10_names_each_clips_language(tmp_path, speak, local, built):
    for folder, book in (("de", "meisterfloh"), ("japanese-single-speaker-speech-dataset", "meian")):
        speak(f"{folder}/{book}/{book}_{{number}}.flac")
        taken = range(21) if folder == "de" else range(21, 42)
        lines = "".join(f'{book}/{book}_{number}.wav|"明暗 ü|mei an|0.30\n' for number in taken)
        (tmp_path / folder / "transcript.txt").write_text(lines, encoding="utf-8")
    manifest = built(local("css10", clusters=2)).manifest
    found = zip(
        manifest["clip_id"].str.partition("_")[0], manifest["speaker"], manifest["language"], strict=True
    )
    assert set(found) == {("meisterfloh", "de", "German"), ("meian", "ja", "Japanese")}
    (tmp_path / "de").rename(tmp_path / "archive")
    with pytest.raises(InputError, match="does not tell its language"):
        listed(local("css10"))


def test_clusters_find_the_voices_and_their_fitted_clips_leave_the_store(speak, local, built):
    speak("LibriSpeech/dev-clean/{speaker}/1/{speaker}-1-{number}.flac")
    clips = built(local("librispeech", clusters=2))
    manifest = clips.manifest
    numbers = manifest["clip_id"].str.rpartition("-")[2].astype(int)
    assert len(manifest) == 42 - 20
    assert manifest["clustered"].dtype == bool and manifest["clustered"].all()
    assert manifest["label"].tolist() == ["cluster_1" if number % 3 else "cluster_2" for number in numbers]
    for number, offset in zip(numbers, manifest["offset"], strict=True):
        assert np.corrcoef(clips.audio[offset : offset + 2400], voice(number))[0, 1] > 0.999


def test_no_clip_that_stays_has_a_say_in_the_labels_of_others():
    clips = pd.DataFrame({"original": [f"clip{number // 2}" for number in range(82)]})
    before = label_by_clusters(clips, voice, RATE, 2, 0.1)
    assert set(before["original"].value_counts()) == {2}

    replaced = before.index[3:]
    noise = np.random.default_rng(0).normal(size=2400)
    after = label_by_clusters(clips[::-1], lambda at: noise if at in replaced else voice(at), RATE, 2, 0.1)
    assert after["label"].drop(replaced).sort_index().tolist() == before["label"].drop(replaced).tolist()
    assert after["label"].drop(replaced).nunique() == 2


@pytest.mark.parametrize("source", ["clips", "files.csv"])
def test_own_recordings_need_no_labels_to_be_clustered(tmp_path, speak, command, monkeypatch, capsys, source):
    monkeypatch.chdir(tmp_path)
    speak("clips/{number}.wav")
    (tmp_path / "files.csv").write_text("file\n" + "".join(f"clips/{number}.wav\n" for number in range(42)))
    assert command(init, source, "--clusters", 2) == 0
    printed = capsys.readouterr().out
    assert "say nothing of emotion" in printed and "typo" not in printed
    (corpus,) = yaml.safe_load((tmp_path / "study.yaml").read_text())["corpora"].values()
    assert corpus["clusters"] == 2


def test_too_few_clips_or_bad_ones_are_not_clustered(tmp_path, speak, local, checked):
    speak("{number}.wav", count=39)
    shutil.copy(tmp_path / "0.wav", tmp_path / "copy.wav")
    with pytest.raises(InputError, match=r"2 clusters need 40 different clips.* has 39"):
        checked(local("mine", clusters=2))
    (tmp_path / "3.wav").write_text("")
    with pytest.raises(InputError, match=r"(?s)cannot be clustered.*3\.wav is empty"):
        checked(local("mine", clusters=2))
