import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import spectrogram
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from emolet.audio.decoding import read_audio
from emolet.audio.preprocessing import prepare
from emolet.config.corpus import CorpusSettings
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips
from emolet.corpora.splits import make_split
from tests.small_corpus import build_clips

TWO = [("a.wav", "sad", "1"), ("b.wav", "angry", "2")]


def waveforms(clips):
    return [clips.audio[row.offset : row.offset + row.samples] for row in clips.manifest.itertuples()]


@pytest.mark.parametrize("options", [{}, {"trim_silence": True, "telephone": True}, {"sample_rate": 22050}])
def test_the_store_holds_what_the_original_files_give(corpus, record, built, options):
    record("c.mp3", rate=44100)
    record("d.ogg", rate=48000, seconds=0.3)
    rows = [("d.ogg", "sad", "3"), ("c.mp3", "sad", "3"), *TWO]
    clips = built(corpus(rows, **options))
    assert clips.manifest["clip_id"].tolist() == ["a", "b", "c", "d"]
    assert clips.manifest["samples"].sum() == len(clips.audio)
    assert not clips.audio.flags.writeable
    for file, stored in zip(clips.manifest["file"], waveforms(clips), strict=True):
        np.testing.assert_array_equal(stored, prepare(*read_audio(file), clips.preprocessing))


def test_each_side_of_a_call_is_its_own_clip(tmp_path, corpus, built):
    time = np.arange(16000) / 8000
    soundfile.write(tmp_path / "call.wav", np.sin(2 * np.pi * np.outer(time, [500, 900])) / 2, 8000)
    rows = [("call.wav", "sad", "ann", "1", "2", ""), ("call.wav", "angry", "bob", "0", "1", "Right")]
    clips = built(corpus(rows, "file,label,speaker,start,end,channel", channel="left"))
    peaks = [np.abs(np.fft.rfft(wave)).argmax() for wave in waveforms(clips)]
    assert dict(zip(clips.manifest["speaker"], peaks, strict=True)) == {"ann": 500, "bob": 900}


def test_the_order_of_rows_changes_nothing(corpus, built):
    rows = [(f"{n}.wav", ["Sad", "sad", "angry"][n % 3], str(n % 4)) for n in range(12)]
    first, second = built(corpus(rows)), built(corpus(rows[::-1]))
    pd.testing.assert_frame_equal(first.manifest, second.manifest)
    np.testing.assert_array_equal(first.audio, second.audio)


@pytest.mark.parametrize(
    ("rates", "chosen"),
    [((48000, 44100), 16000), ((8000, 8000), 8000), ((8000, 48000), 8000), ((11025, 16000), 11025)],
)
def test_the_rate_follows_the_narrowest_audio(corpus, record, built, rates, chosen):
    record("a.wav", rate=rates[0])
    record("b.wav", rate=rates[1])
    clips = built(corpus(TWO))
    assert clips.sample_rate == chosen
    assert clips.bandwidth == pytest.approx(sum(rates) / 4, rel=0.05)


def test_upsampled_telephone_audio_goes_back_to_8_khz(tmp_path, corpus, built):
    for seed, (name, _, _) in enumerate(TWO):
        narrow = np.fft.rfft(np.random.default_rng(seed).normal(scale=0.1, size=8000))[:3400]
        soundfile.write(tmp_path / name, np.fft.irfft(narrow, 44100), 44100)
    assert built(corpus(TWO)).sample_rate == 8000


def test_warnings_are_printed_and_the_report_is_stored(tmp_path, corpus, capsys):
    build_clips(corpus(TWO), None, tmp_path / "store")
    assert "warning: there are fewer than 3 speakers" in capsys.readouterr().err
    assert "Clips: 2. Classes: 2." in (tmp_path / "store/check.txt").read_text()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    build_clips(resolve_corpus("demo", CorpusSettings()), None, folder)
    return Clips(folder, folder)


def test_the_demo_is_the_same_every_time(demo, built):
    np.testing.assert_array_equal(built(resolve_corpus("demo", CorpusSettings())).audio, demo.audio)
    assert demo.sample_rate == 8000
    assert demo.manifest[["original", "speaker", "label"]].nunique().tolist() == [252, 9, 4]


def test_the_demo_is_learnable_but_not_trivially(demo):
    edges = 700 * np.expm1(np.linspace(0, np.log1p(4000 / 700), 26))
    mel = np.array([np.interp(np.linspace(0, 4000, 129), edges[n : n + 3], [0, 1, 0]) for n in range(24)])
    maps = [np.log(mel @ spectrogram(wave, 8000, "hann", 256, 176)[2] + 1e-10) for wave in waveforms(demo)]
    features = np.array([np.r_[map_.mean(axis=1), map_.std(axis=1)] for map_ in maps])
    labels = demo.manifest["label"]
    scores = []
    for seed in range(3):
        part = make_split(demo.manifest, "speaker", 3, seed)["part"]
        model = make_pipeline(StandardScaler(), LogisticRegression())
        model.fit(features[part == "train"], labels[part == "train"])
        scores.append(model.score(features[part == "test"], labels[part == "test"]))
    assert 0.6 < np.mean(scores) < 0.85
