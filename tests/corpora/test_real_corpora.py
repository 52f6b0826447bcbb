"""Published corpora, from the folder that EMOLET_TEST_DATA names."""

import hashlib

import numpy as np
import pytest
import soundfile
import soxr

from emolet.audio.bandwidth import bandwidth
from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import CORPORA
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.splits import make_split


def test_emodb_has_its_published_counts(real_data, checked):
    report = checked(resolve_corpus("emodb", CorpusSettings(path=real_data / "emodb")))
    published = {
        "anger": 127,
        "boredom": 81,
        "neutral": 79,
        "happiness": 71,
        "fear": 69,
        "sadness": 62,
        "disgust": 46,
    }
    assert report.clips["label"].value_counts().to_dict() == published
    assert report.clips["speaker"].nunique() == 10
    assert report.problems() == ""


def test_ravdess_loads_with_its_stereo_files_and_its_identical_pair(real_data, built):
    clips = built(resolve_corpus("ravdess", CorpusSettings(path=real_data / "ravdess")))
    manifest = clips.manifest
    assert sorted(manifest["label"].value_counts()) == [96] + [192] * 7
    duplicates = manifest.loc[manifest["original"].duplicated(keep=False), "clip_id"]
    assert duplicates.tolist() == ["03-01-03-01-02-01-07", "03-01-03-01-02-02-07"]
    untrimmed = sum(soundfile.info(file).duration for file in manifest["file"])
    assert len(clips.audio) / clips.sample_rate / untrimmed == pytest.approx(0.6, abs=0.05)


def test_fsdd_has_its_published_counts_and_split(real_data, checked):
    clips = checked(resolve_corpus("fsdd", CorpusSettings(path=real_data / "fsdd"))).clips
    assert set(clips.groupby(["speaker", "label"]).size()) == {50}
    assert (len(clips), round(clips["seconds"].sum())) == (CORPORA["fsdd"].clips, CORPORA["fsdd"].seconds)
    split = make_split(clips, "official", 1, 0)
    assert split["part"].value_counts().to_dict() == {"train": 2400, "validation": 300, "test": 300}
    assert set(split.groupby("part")["speaker"].nunique()) == {6}


def test_the_parts_of_speech_commands_are_those_of_its_published_hash(real_data, checked):
    def part(speaker):
        most = 2**27 - 1
        percent = int(hashlib.sha1(speaker.encode()).hexdigest(), 16) % (most + 1) * 100 / most
        return "validation" if percent < 10 else "test" if percent < 20 else "train"

    report = checked(resolve_corpus("speech_commands", CorpusSettings(path=real_data / "speech_commands")))
    assert not report.errors
    assert report.clips["label"].nunique() == 30
    assert report.clips["part"].tolist() == report.clips["speaker"].map(part).tolist()


@pytest.mark.parametrize("pattern", ["emodb/wav/*", "ravdess/*/*"])
def test_bandwidth_tells_telephone_speech_clip_by_clip(real_data, pattern):
    files = sorted(real_data.glob(pattern))[::15]
    assert files
    for file in files:
        wave, rate = read_audio(file)
        narrow = soxr.resample(soxr.resample(wave, rate, 8000), 8000, rate)
        assert bandwidth(wave, rate) > 6000
        assert 3300 < bandwidth(np.round(narrow * 32768), rate) < 4200
        assert 3300 < bandwidth(prepare(wave, rate, Preprocessing(telephone=True)), 16000) < 4200


def test_every_format_that_libsndfile_reads_makes_one_corpus(real_data, table, built):
    def is_readable(file):
        try:
            return soundfile.info(file).frames > 0
        except soundfile.LibsndfileError:
            return False

    files = [file for file in sorted(real_data.glob("formats/*/*")) if is_readable(file)]
    clips = built(
        table("file,label\n" + "".join(f"{file},{file.parent.name}\n" for file in files), channel=0)
    )
    assert len(clips.manifest) == len(files) > 40
    assert clips.sample_rate == 8000
    assert np.abs(clips.audio).max() == 1
