import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import wavfile
from scipy.signal import resample_poly

from emolet.audio.bandwidth import bandwidth
from emolet.audio.decoding import probe_audio, read_audio
from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.errors import InputError


def tone(frequency, rate, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(round(seconds * rate)) / rate)


def amplitudes(wave):
    return 2 * np.abs(np.fft.rfft(wave)) / len(wave)


@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [
        *(("wav", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW")),
        ("flac", "PCM_24"),
        ("mp3", "MPEG_LAYER_III"),
        ("ogg", "VORBIS"),
        ("ogg", "OPUS"),
    ],
)
def test_a_tone_has_one_level_and_pitch_in_every_encoding(tmp_path, suffix, subtype):
    soundfile.write(tmp_path / f"tone.{suffix}", tone(1000, 16000), 16000, subtype)
    wave, rate = read_audio(tmp_path / f"tone.{suffix}")
    assert (wave.dtype, wave.shape, rate) == (np.float32, (16000,), 16000)
    assert amplitudes(wave).argmax() == 1000
    assert amplitudes(wave).max() == pytest.approx(0.5, rel=0.05)


def test_a_span_of_a_channel_matches_scipy(record):
    path = record("call.wav", seconds=2, rate=8000, channels=2)
    reference = wavfile.read(path)[1] / 32768
    np.testing.assert_array_equal(read_audio(path, 1, 0.5, 1.25)[0], reference[4000:10000, 1])
    np.testing.assert_array_equal(read_audio(path, "mix")[0], reference.mean(axis=1))
    assert probe_audio(path) == (8000, 16000, 2)


def test_a_span_is_read_from_a_codec_that_cannot_seek(record):
    path = record("call.wav", seconds=2, rate=8000, subtype="GSM610")
    np.testing.assert_array_equal(read_audio(path, None, 1, 1.5)[0], read_audio(path)[0][8000:12000])


def test_channels_that_differ_must_be_chosen(record):
    path = record("call.wav", channels=2)
    with pytest.raises(InputError, match=r"call\.wav has 2 channels that differ.*--channel"):
        read_audio(path)
    with pytest.raises(InputError, match="no channel 2"):
        read_audio(path, 2)


def test_equal_channels_load(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[tone(440, 8000), tone(440, 8000)], 8000, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], tone(440, 8000), atol=1e-7)


def test_a_span_may_overshoot_by_rounding_only(record):
    path = record("a.wav", seconds=1)
    assert len(read_audio(path, None, 0.5, 1.01)[0]) == 8000
    for start, end in [(0.5, 1.5), (1.0, 1.01), (-1, 0.5), (0.5, 0.5)]:
        with pytest.raises(InputError, match="has no span"):
            read_audio(path, None, start, end)


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "OGG", "MP3"])
def test_a_cut_off_file_is_refused(record, form):
    path = record("cut.audio", seconds=3, format=form)
    assert len(read_audio(path)[0]) == 48000
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        read_audio(path)


def test_a_wav_written_to_a_pipe_is_not_cut_off(record):
    path = record("piped.wav")
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff\xff\xff\xff"
    path.write_bytes(content)
    assert len(read_audio(path)[0]) == 3200


def test_an_mp3_that_declares_no_length_is_not_cut_off(record):
    path = record("a.mp3", seconds=5, rate=44100, bitrate_mode="CONSTANT", compression_level=0.5)
    content = path.read_bytes()
    assert b"Info" in content[:100]
    path.write_bytes(content.replace(b"Info", b"\0\0\0\0", 1))
    assert len(read_audio(path)[0]) == pytest.approx(5 * 44100, rel=0.02)


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.1, np.nan, 0.2], 8000, "FLOAT")
    with pytest.raises(InputError, match="not finite"):
        read_audio(tmp_path / "a.wav")


def test_resampling_matches_scipy_and_does_not_alias():
    prepared = prepare(tone(1000, 48000) + tone(11000, 48000) + 0.2, 48000, Preprocessing())
    reference = resample_poly(tone(1000, 48000), 1, 3)
    inner = slice(200, -200)
    assert np.corrcoef(prepared[inner], reference[inner])[0, 1] > 0.99999
    assert abs(prepared.mean()) < 1e-3
    assert np.abs(prepared).max() == 1


def test_trimming_keeps_the_sound_its_pauses_and_a_margin():
    hiss = np.random.default_rng(0).normal(scale=1e-4, size=16000)
    wave = np.r_[hiss, tone(300, 16000, 0.5), hiss, tone(300, 16000, 0.5), hiss]
    assert len(prepare(wave, 16000, Preprocessing(trim_silence=True))) == (2 + 2 * 0.1) * 16000


def test_the_telephone_passes_its_band_in_eight_bits():
    wave = (tone(100, 16000) + tone(1000, 16000) + tone(3000, 16000) + tone(3800, 16000)) / 4
    line = prepare(wave, 16000, Preprocessing(sample_rate=8000, telephone=True))
    spectrum = amplitudes(line)
    assert spectrum[3000] == pytest.approx(spectrum[1000], rel=0.05)
    assert max(spectrum[100], spectrum[3800]) < spectrum[1000] / 100
    assert len(np.unique(line)) <= 256


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    samples=st.sampled_from([1, 2, 5, 100, 3000]),
    level=st.sampled_from([0, 1e-30, 1e-3, 1, 30000]),
    rate=st.sampled_from([1234, 8000, 16000, 44100, 192000]),
    preprocessing=st.builds(
        Preprocessing,
        sample_rate=st.sampled_from([8000, 16000]),
        trim_silence=st.booleans(),
        telephone=st.booleans(),
    ),
)
def test_any_clip_is_prepared_to_finite_repeatable_samples(samples, level, rate, preprocessing):
    wave = (level * np.random.default_rng(0).normal(size=samples)).astype(np.float32)
    before = wave.copy()
    prepared = prepare(wave, rate, preprocessing)
    assert prepared.dtype == np.float32
    assert len(prepared) >= 1
    assert np.abs(prepared).max() <= 1
    np.testing.assert_array_equal(prepared, prepare(wave, rate, preprocessing))
    np.testing.assert_array_equal(wave, before)


@pytest.mark.parametrize(("top", "rate"), [(3400, 8000), (3400, 48000), (7000, 16000), (11000, 44100)])
def test_bandwidth_finds_the_edge_of_filtered_noise(top, rate):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=rate))
    spectrum[top:] = 0
    assert bandwidth(np.fft.irfft(spectrum), rate) == pytest.approx(top, abs=200)


def test_silence_has_the_full_bandwidth():
    assert bandwidth(np.zeros(8000), 16000) == bandwidth(np.ones(3), 16000) == 8000


def test_what_cannot_be_opened_is_named(tmp_path):
    (tmp_path / "a.raw").write_bytes(bytes(100))
    for name, fault in [("a.raw", "is raw audio"), (".", "is not a file"), ("x" * 300, "cannot be read")]:
        with pytest.raises(InputError, match=fault):
            read_audio(tmp_path / name)
