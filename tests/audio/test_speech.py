import warnings

import numpy as np
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

from emolet.audio.preprocessing import SPEECH_LEVEL, Preprocessing, prepare, prepare_clip
from emolet.audio.speech import isolate_speech
from emolet.audio.speech_detector import load_detector
from emolet.measures.disturbances import with_click, with_pauses
from tests.small_corpus import RATE, utterance

SPEECH = Preprocessing(sample_rate=RATE, speech=True)
WHOLE_CLIPS = Preprocessing(sample_rate=RATE, usual_pause=0.45)
WORDS = utterance("angry", 0)


def hiss(seconds, depth_db):
    noise = np.random.default_rng(0).standard_normal(round(seconds * RATE))
    return noise * WORDS.std() * 10 ** (-depth_db / 20)


def energy(wave):
    return np.square(wave, dtype=np.float64).sum()


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_detector_agrees_with_silero_vads_own_loop(rate):
    import silero_vad

    wave = np.concatenate([hiss(1, 30), WORDS, hiss(1, 30)]).astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        own = silero_vad.load_silero_vad(onnx=True)
    expected = own.audio_forward(torch.tensor(soxr.resample(wave, RATE, 16000))[None], 16000)[0]
    found = load_detector(round(0.032 * rate))(torch.tensor(soxr.resample(wave, RATE, rate)))[: len(expected)]
    assert expected.min() < 0.1 and expected.max() > 0.9
    if rate == 16000:
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    assert ((found > 0.5) == (expected > 0.5)).float().mean() > 0.95


@given(st.floats(0.5, 5), st.floats(25, 120), st.sampled_from([SPEECH, WHOLE_CLIPS]))
def test_pauses_at_the_ends_go_and_the_speech_stays(seconds, depth_db, preprocessing):
    pause = hiss(seconds, depth_db)
    plain, padded = (prepare(wave, RATE, preprocessing) for wave in (WORDS, np.r_[pause, WORDS, pause]))
    assert len(padded) == pytest.approx(len(plain), abs=0.2 * RATE)
    assert energy(padded) == pytest.approx(energy(plain), rel=0.08)


@given(st.floats(0.5, 5), st.floats(25, 120))
def test_a_long_pause_within_goes(seconds, depth_db):
    found = prepare(np.r_[WORDS, hiss(seconds, depth_db), WORDS], RATE, SPEECH)
    assert len(found) == pytest.approx(2 * len(WORDS), abs=0.2 * RATE)


@given(st.text(), st.sampled_from([RATE, 22050]))
def test_digital_silence_changes_nothing(name, rate):
    wave = soxr.resample(WORDS, RATE, rate)
    paused = prepare(with_pauses(wave, name, rate, noisy=False), rate, SPEECH)
    assert np.array_equal(paused, prepare(wave, rate, SPEECH))


def test_a_voice_that_the_detector_loses_midway_stays():
    drone = np.tile(utterance("neutral", 0), 2)
    assert load_detector(256)(torch.tensor(0.3 * drone / np.abs(drone).max()))[-60:].max() < 0.5
    assert len(prepare(drone, RATE, SPEECH)) == len(drone)


def test_loud_steady_noise_in_the_pauses_goes():
    wave = np.pad(WORDS, 2 * RATE)
    found = prepare(wave + hiss(len(wave) / RATE, 8), RATE, SPEECH)
    assert len(found) == pytest.approx(len(WORDS), abs=0.5 * RATE)


def test_a_short_pause_is_part_of_the_speech():
    wave = np.r_[WORDS, hiss(0.25, 50), WORDS]
    assert len(prepare(wave, RATE, SPEECH)) == len(wave)


@given(st.text())
def test_a_click_does_not_set_the_level(name):
    plain, clicked = (prepare(wave, RATE, SPEECH) for wave in (WORDS, with_click(WORDS, name, RATE)))
    assert len(clicked) == len(plain) and np.abs(clicked).max() < 2 * np.abs(plain).max()
    assert np.median(clicked / plain) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("before", [True, False])
def test_a_loud_beep_beside_the_speech_goes(before):
    beep, gap = 10 * np.abs(WORDS).max() * np.sin(np.arange(0.3 * RATE) * 0.8), hiss(0.1, 50)
    found = prepare(np.r_[beep, gap, WORDS] if before else np.r_[WORDS, gap, beep], RATE, SPEECH)
    assert np.abs(found).max() == pytest.approx(np.abs(prepare(WORDS, RATE, SPEECH)).max(), rel=0.05)
    assert len(found) == pytest.approx(len(WORDS), abs=0.15 * RATE)


def test_a_shout_within_calm_speech_stays(real_data):
    calm, angry = (sorted(real_data.glob(f"emodb/wav/?????{emotion}?.wav")) for emotion in "NW")
    kept = []
    for number in range(10):
        before, shout, after = (
            soundfile.read(file)[0] for file in (calm[number], angry[9 * number], calm[number + 20])
        )
        wave = np.concatenate([before, before, 10 * shout[:16000], after, after]).astype(np.float32)
        mended, samples, _ = isolate_speech(wave, 16000, None)
        kept.append(energy(mended[samples]) / energy(wave))
    assert np.mean(kept) > 0.95


def test_a_loud_noise_in_a_pause_does_not_set_the_level():
    slam = hiss(0.3, -20) * np.logspace(0, -2, round(0.3 * RATE))
    found = prepare(np.r_[slam, hiss(1, 50), WORDS], RATE, SPEECH)
    assert len(found) == pytest.approx(len(WORDS), abs=0.2 * RATE)
    assert np.abs(found).max() == pytest.approx(np.abs(prepare(WORDS, RATE, SPEECH)).max(), rel=0.05)


@given(st.floats(-60, 20), st.floats(-0.3, 0.3))
def test_gain_and_offset_change_nothing(gain_db, offset):
    expected = prepare(WORDS, RATE, SPEECH)
    assert expected.std() == pytest.approx(SPEECH_LEVEL, rel=1e-3)
    found = prepare((WORDS + offset) * 10 ** (gain_db / 20), RATE, SPEECH)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    "wave", [hiss(3, 0), np.sin(np.arange(3 * RATE) * 0.33), np.zeros(500), np.ones(1)], ids=len
)
def test_a_clip_without_speech_is_kept_whole(wave):
    prepared = prepare_clip(wave, RATE, SPEECH)
    assert prepared.lacks_speech and len(prepared.wave) == len(wave) and np.isfinite(prepared.wave).all()


def test_a_model_of_whole_clips_gets_a_studio_clip_exactly_as_it_trained():
    wave = np.r_[hiss(0.3, 35), WORDS, hiss(0.8, 35), WORDS, hiss(0.3, 35)]
    assert np.allclose(prepare(wave, RATE, WHOLE_CLIPS), prepare(wave, RATE, Preprocessing(sample_rate=RATE)))
    for pause in (hiss(2, 35), np.zeros(RATE // 2)):
        found = prepare(np.r_[WORDS, pause, WORDS], RATE, WHOLE_CLIPS)
        assert len(found) == pytest.approx(2 * len(WORDS), abs=0.2 * RATE)


def test_a_map_can_keep_the_recordings_times_at_the_level_of_its_speech():
    wave = np.r_[hiss(2, 50), WORDS]
    whole, cut = (prepare_clip(wave, RATE, SPEECH, whole).wave for whole in (True, False))
    assert len(whole) == len(wave) and np.array_equal(whole[-len(cut) :], cut)


@pytest.mark.parametrize("pattern", ["emodb/wav/*", "ravdess/*/*", "fsdd/recordings/*"])
def test_real_speech_is_found_and_pauses_around_it_go(real_data, pattern):
    files = sorted(real_data.glob(pattern))
    found, added = [], []
    for file in files[:: len(files) // 100]:
        wave, rate = soundfile.read(file, always_2d=True)
        preprocessing = Preprocessing(sample_rate=rate, speech=True)
        plain = prepare_clip(wave[:, 0], rate, preprocessing)
        found.append(not plain.lacks_speech)
        paused = prepare(with_pauses(plain.wave, file.name, rate, noisy=True), rate, preprocessing)
        added.append((len(paused) - len(plain.wave)) / rate)
    assert np.mean(found) >= 0.98 and np.quantile(np.abs(added), 0.9) < 0.5
