import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from emolet.config.builtin.dual_stream import FAMILIES
from emolet.descriptors.activity import remove_silence
from emolet.descriptors.summary import FEATURES, describe_clip
from emolet.descriptors.tracks import measure_tracks
from emolet.errors import InputError
from tests.references.vowels import utterance, vowel

pytestmark = pytest.mark.filterwarnings("error")
WAVES = {
    "silence": np.zeros,
    "offset": np.ones,
    "click": lambda size: np.eye(1, size, size // 2)[0],
    "tone": lambda size: np.sin(0.1 * np.arange(size)),
    "square": lambda size: np.arange(size) // 40 % 2,
    "nyquist": lambda size: np.arange(size) % 2,
    "noise": lambda size: 3e4 * np.random.default_rng(0).standard_normal(size),
    "dither": lambda size: 1e-30 * np.random.default_rng(0).standard_normal(size),
}


def named(wave, segments=1, rate=16000):
    return dict(zip(FEATURES, describe_clip(wave, rate, segments), strict=True))


def test_the_config_knows_the_families():
    assert tuple(dict.fromkeys(FEATURES.values())) == FAMILIES


@pytest.mark.parametrize("kind", WAVES)
@given(
    st.integers(1, 700) | st.integers(1, 9000),
    st.sampled_from([8000, 11025, 16000, 48000]),
    st.integers(1, 40),
)
def test_any_clip_gives_finite_values_of_one_shape(kind, samples, rate, segments):
    values = describe_clip(WAVES[kind](samples), rate, segments)
    assert values.shape == (len(FEATURES), segments) and values.dtype == np.float32
    assert np.abs(values).max() < 1e5


def test_names_say_what_the_rows_hold():
    found = named(np.concatenate([vowel("a", 110, seconds=1), 0.5 * vowel("e", 220, seconds=1)]), 2)
    assert found["pitch_mean"] == approx([24, 36], abs=0.2)
    assert found["formant_2_mean"] == approx([1090, 1840], rel=0.05)
    assert found["voiced_mean"] == approx([1, 1], abs=0.03)
    assert found["duration"] == approx([1, 1])
    tone = named(np.sin(2 * np.pi * 2960 * np.arange(16000) / 16000))
    assert tone["centroid_mean"] == approx(2960, rel=0.01) and tone["rolloff_mean"] == approx(2960, rel=0.02)
    assert tone["zcr_mean"] == approx(0.37, abs=0.01) and tone["chroma_fs_mean"] == approx(1)
    assert tone["energy_max"] == approx(10 * np.log10(320), abs=0.1)
    assert max((name for name in tone if name.endswith("_energy")), key=tone.get) == "wavelet_d2_energy"


def test_a_glide_of_an_octave_a_second():
    phase = 110 / np.log(2) * 2 ** (np.arange(16000) / 16000)
    found = named(sum(np.sin(2 * np.pi * number * phase) / number for number in range(1, 9)))
    assert found["pitch_slope"] == approx(12, abs=0.2) and found["pitch_range"] == approx(12, abs=0.5)
    assert found["pitch_delta"] == approx(0.12, abs=0.01)


def test_noise_is_unvoiced_and_silence_inactive():
    noise = named(WAVES["noise"](16000))
    assert (noise["voiced_mean"], noise["pitch_mean"], noise["formant_1_mean"]) == (0, 30, 500)
    assert named(np.zeros(16000))["active_mean"] == 0


def test_a_soft_hiss_is_speech_but_not_voiced():
    tracks = measure_tracks(utterance())
    assert (tracks.energy[35:55] < tracks.energy.max() - 25).all()
    assert tracks.active[:58].all() and not tracks.active[63:117].any() and tracks.active[122:].all()
    assert np.isnan(tracks.pitch[33:117]).all() and np.isnan(tracks.formants[33:117]).all()


def test_silence_goes_but_for_a_margin():
    sound = vowel("a", 120)
    kept = remove_silence(np.concatenate([np.zeros(8000), sound, np.zeros(16000), sound, np.zeros(8000)]))
    assert np.array_equal(kept[kept != 0], np.tile(sound[sound != 0], 2))
    assert 4 * 0.05 < (len(kept) - 2 * len(sound)) / 16000 < 4 * 0.07


@pytest.mark.parametrize("change", ["silence", "level", "rate"])
def test_what_is_no_part_of_the_speech_changes_little(change):
    wave = np.pad(utterance(), 1600)
    other, rate = {
        "silence": (np.pad(wave, (16000, 32000)), 16000),
        "level": (0.05 * wave + 0.01, 16000),
        "rate": (soxr.resample(wave, 16000, 48000), 48000),
    }[change]
    before, after = named(wave, 2), named(other, 2, rate)
    for name in ("pitch_mean", "formant_1_mean", "voiced_mean", "energy_max", "wavelet_d3_std", "duration"):
        assert after[name] == approx(before[name], rel=0.02, abs=0.02), name


@pytest.mark.parametrize(
    ("wave", "rate", "segments", "message"),
    [
        (np.zeros(0), 16000, 1, "at least one sample"),
        (np.zeros((900, 2)), 16000, 1, "one channel"),
        (np.array([0, np.nan]), 16000, 1, "NaN"),
        (np.zeros(900), 16, 1, "sample rate"),
        (np.zeros(900), 16000, 0, "segments"),
    ],
)
def test_bad_input_is_named(wave, rate, segments, message):
    with pytest.raises(InputError, match=message):
        describe_clip(wave, rate, segments)
