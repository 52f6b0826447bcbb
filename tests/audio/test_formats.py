import io
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

import emolet
from emolet.audio import decoding
from emolet.audio.decoding import probe_audio, read_audio
from emolet.corpora.files import audio_files, files_by_name
from emolet.errors import InputError
from tests.media import encode, voice

RATE = 16000
VOICE = voice(3) + np.random.default_rng(0).normal(0, 0.01, 3 * RATE).astype(np.float32)
KINDS = {
    "phone.m4a": ("ipod", "aac", {}),
    "lossless.m4a": ("ipod", "alac", {}),
    "cover.m4b": ("mp4", "aac", {"video": "png"}),
    "safari.mp4": ("mp4", "aac", {"movflags": "empty_moov", "frag_duration": "500000"}),
    "video.mov": ("mov", "aac", {"video": "mpeg4"}),
    "old.3gp": ("3gp", "aac", {}),
    "adts.aac": ("adts", "aac", {}),
    "video.mkv": ("matroska", "aac", {"video": "mpeg4"}),
    "finished.webm": ("webm", "libopus", {}),
    "browser.webm": ("webm", "libopus", {"piped": True, "cluster_time_limit": "500"}),
    "windows.wma": ("asf", "wmav2", {}),
    "video.avi": ("avi", "mp3", {"video": "mpeg4"}),
    "video.ts": ("mpegts", "aac", {"video": "mpeg2video"}),
    "stream.flv": ("flv", "aac", {}),
    "tagged.mp3": ("mp3", "mp3", {}),
    "mp3.wav": ("wav", "mp3", {}),
    "piped.flac": ("flac", "flac", {"piped": True}),
    "finished.flac": ("flac", "flac", {}),
    "message.opus": ("ogg", "libopus", {}),
    "flac.oga": ("ogg", "flac", {}),
    "g722.wav": ("wav", "g722", {}),
    "call.g722": ("g722", "g722", {}),
}
# Any bytes are G.722.
CHECKABLE = [name for name in KINDS if "g722" not in name]


@cache
def content(name):
    form, codec, options = KINDS[name]
    return encode(form, codec, VOICE, **options)


def by_libsndfile(wave, form, subtype=None, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, wave, rate, subtype, format=form, **options)
    return file.getvalue()


@pytest.fixture
def write(tmp_path, capfd):
    def written(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    yield written
    assert capfd.readouterr().err == ""


def likeness(wave, rate, expected):
    """The correlation with `expected`, at the best delay of up to 0.15 s."""
    wave = wave[:: rate // RATE]
    piece = expected[2400:-2400]
    size = 2 * len(wave)
    products = np.fft.irfft(np.fft.rfft(wave, size) * np.fft.rfft(piece, size).conj())
    at = products[:4800].argmax()
    return np.corrcoef(wave[at : at + len(piece)], piece)[0, 1]


@pytest.mark.parametrize("name", KINDS)
def test_a_recording_is_read_whole_and_its_spans_exactly(write, name):
    path = write(name, content(name))
    wave, rate = read_audio(path)
    assert wave.dtype == np.float32 and probe_audio(path) == (rate, len(wave), 1)
    assert len(wave) / rate == pytest.approx(3.04, abs=0.08)
    assert likeness(wave, rate, VOICE) > 0.98 and wave.std() == pytest.approx(VOICE.std(), rel=0.1)
    for start, end in [(2.25, 2.5), (0.125, 1)]:
        span = read_audio(path, None, start, end)[0]
        np.testing.assert_array_equal(span, wave[int(start * rate) : int(end * rate)])


@pytest.mark.parametrize("name", ["phone.m4a", "video.mov", "finished.webm", "message.opus"])
def test_the_encoders_delay_is_removed(write, name):
    wave, rate = read_audio(write(name, content(name)))
    assert len(wave) == 3 * rate and np.corrcoef(wave[:: rate // RATE], VOICE)[0, 1] > 0.98


@pytest.mark.parametrize("name", ["phone.m4a", "adts.aac", "browser.webm", "tagged.mp3", "piped.flac"])
@pytest.mark.parametrize(
    "alias", ["A.WAV", "a.mp3", "a.au", "a.g722", "a.raw", "bare", "pipe:0", os.fsdecode(b"\xe9.m4a")]
)
def test_the_name_does_not_matter(write, name, alias, monkeypatch):
    monkeypatch.chdir(write(alias, content(name)).parent)
    np.testing.assert_array_equal(read_audio(alias)[0], read_audio(write(name, content(name)))[0])


def test_tags_need_not_be_text(write):
    assert b"Lavf" in content("phone.m4a")
    assert (
        probe_audio(write("a.m4a", content("phone.m4a").replace(b"Lavf", b"\xe9\xff\xe9\xff"))).seconds == 3
    )


@pytest.mark.parametrize("name", KINDS)
def test_joined_files_are_read_to_the_end(write, name):
    wave, rate = read_audio(write(name, 2 * content(name)))
    assert len(wave) / rate == pytest.approx(6.08, abs=0.16)
    assert likeness(wave[len(wave) // 2 :], rate, VOICE) > 0.98


@pytest.mark.parametrize("name", [*CHECKABLE, "g722.wav"])
@pytest.mark.parametrize("share", [0.51, 0.93])
def test_a_cut_file_is_refused(write, name, share):
    with pytest.raises(InputError, match=f"{name} .*cut off"):
        read_audio(write(name, content(name)[: int(share * len(content(name)))]))


@pytest.mark.parametrize("name", CHECKABLE)
@pytest.mark.parametrize("filling", [bytes(1500), np.random.default_rng(1).bytes(1500), b""], ids=len)
def test_damage_in_the_middle_is_refused(write, name, filling):
    at = len(content(name)) * 2 // 3
    with pytest.raises(InputError, match=name):
        read_audio(write(name, content(name)[:at] + filling + content(name)[at + 1500 :]))


@pytest.mark.parametrize("form", ["MP3", "OGG"])
def test_what_libsndfile_reads_whole_keeps_its_samples(write, form):
    path = write("a.audio", by_libsndfile(voice(6), form))
    with soundfile.SoundFile(path) as sound:
        np.testing.assert_array_equal(read_audio(path)[0], sound.read(dtype="float32"))


@pytest.mark.parametrize("quiet_first", [True, False])
def test_the_length_of_an_mp3_is_counted_and_not_estimated(write, quiet_first):
    halves = [np.zeros(3 * RATE), np.random.default_rng(0).normal(0, 0.1, 3 * RATE)]
    data = by_libsndfile(np.concatenate(halves[:: 1 if quiet_first else -1]), "MP3", bitrate_mode="VARIABLE")
    headerless = data[data.index(b"\xff\xf3", data.index(b"Xing")) :]
    assert probe_audio(write("a.mp3", headerless)).seconds == pytest.approx(6.1, abs=0.1)
    with pytest.raises(InputError, match="cut off"):
        read_audio(write("cut.mp3", headerless[:-9]))


@pytest.mark.parametrize("between", [b"", b"TAG" + bytes(125), bytes(500)], ids=len)
def test_an_mp3_may_go_on_after_the_count_in_its_header(write, between):
    second = encode("mp3", "mp3", VOICE, piped=True, id3v2_version="0")
    path = write("a.mp3", content("tagged.mp3") + between + second + between)
    assert probe_audio(path).seconds == pytest.approx(6.1, abs=0.1)


@pytest.mark.parametrize(("form", "codec"), [("mp3", "mp3"), ("adts", "aac"), ("wav", "pcm_s16le")])
def test_the_rate_and_the_channels_may_change(write, form, codec):
    narrow = encode(form, codec, voice(3, 8000), rate=8000)
    path = write("a.audio", narrow + encode(form, codec, [VOICE, voice(3, pitch=700)]) + narrow)
    rate, frames, channels = probe_audio(path)
    assert (rate, channels) == (RATE, 2) and frames / rate == pytest.approx(9.25, abs=0.26)
    right = read_audio(path, 1)[0]
    assert likeness(right, rate, voice(3)) > 0.98
    joint = 2 * probe_audio(write("narrow.audio", narrow)).frames
    assert likeness(right[joint:], rate, voice(3, pitch=700)) > 0.98


def test_the_links_of_an_ogg_chain_may_differ_in_codec(write):
    path = write("a.ogg", by_libsndfile(voice(2, 8000), "OGG", rate=8000) + content("message.opus"))
    assert probe_audio(path) == (RATE, 5 * RATE, 1)


@pytest.mark.parametrize(
    ("magic", "speech", "pause", "rate"),
    [(b"#!AMR\n", b"\x3c" + bytes(31), b"\x44", 8000), (b"#!AMR-WB\n", b"\x14" + bytes(32), b"\x4c", 16000)],
)
def test_amr_keeps_its_pauses(write, magic, speech, pause, rate):
    data = magic + 50 * speech + pause + bytes(5) + 49 * b"\x7c" + 50 * speech
    assert probe_audio(write("a.amr", data)) == (rate, 3 * rate, 1)
    with pytest.raises(InputError, match="cut off"):
        read_audio(write("cut.amr", data[:-9]))


def test_headerless_gsm_is_known_by_its_suffix(write):
    data = by_libsndfile(voice(3, 8000), "RAW", "GSM610", 8000)
    assert probe_audio(write("a.GSM", data)) == (8000, 24000, 1)


def test_a_pause_that_was_left_out_is_silence(write):
    wave, rate = read_audio(write("a.webm", encode("webm", "libopus", VOICE, pause=2)))
    assert (
        len(wave) / rate == pytest.approx(5, abs=0.01) and not wave[int(1.1 * rate) : int(2.9 * rate)].any()
    )


@pytest.mark.parametrize("form", ["mp4", "matroska"])
def test_tracks_are_channels(write, form):
    path = write("call.video", encode(form, "aac", VOICE, other := voice(2, pitch=700), video="mpeg4"))
    with pytest.raises(InputError, match="2 channels that differ"):
        read_audio(path)
    assert likeness(*read_audio(path, 0), VOICE) > 0.98 and likeness(*read_audio(path, 1), other) > 0.98


def test_eight_channels_keep_their_order(write):
    channels = [voice(1, pitch=100 * number) for number in range(1, 9)]
    path = write("a.mka", encode("matroska", "flac", channels))
    np.testing.assert_allclose(read_audio(path, 7)[0], channels[7], atol=1e-4)


def test_a_video_without_sound_is_refused(write):
    with pytest.raises(InputError, match=r"a\.mp4 has no sound track"):
        read_audio(write("a.mp4", encode("mp4", "aac", video="mpeg4")))


@pytest.mark.parametrize(
    ("form", "subtype"), [("WAV", "PCM_16"), ("WAV", "ULAW"), ("WAV", "GSM610"), ("WAVEX", "FLOAT")]
)
@pytest.mark.parametrize("declared", [0, 1300])
def test_a_wav_is_read_past_an_unfinished_header(write, form, subtype, declared):
    data = bytearray(by_libsndfile(VOICE, form, subtype))
    expected = soundfile.read(io.BytesIO(data), len(VOICE), dtype="float32")[0]
    at = data.index(b"data") + 4
    data[4:8], data[at : at + 4] = (at - 4 + declared).to_bytes(4, "little"), declared.to_bytes(4, "little")
    wave = read_audio(write("a.wav", data))[0]
    np.testing.assert_array_equal(wave[: len(VOICE)], expected)
    assert len(wave) <= len(VOICE) + 640


@pytest.mark.parametrize(
    "tail",
    [b"LIST\x88\x13\0\0" + 5000 * b"x", b"ID3\3\0\0\0\0\x27\x08" + 5000 * b"x", bytes(5000), b"\1\2\3\4\5"],
    ids=["chunk", "tag", "zeros", "stray"],
)
def test_what_follows_a_finished_wav_is_no_audio(write, tail):
    assert probe_audio(write("a.wav", by_libsndfile(VOICE, "WAV") + tail)).frames == len(VOICE)


@pytest.mark.parametrize("tail", [b"", b"LIST\x10\0\0\0" + 16 * b"x"])
def test_a_wav_without_audio_is_empty(write, tail):
    with pytest.raises(InputError, match="header but no audio"):
        read_audio(write("a.wav", by_libsndfile(VOICE[:0], "WAV") + tail))


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp3", "list.m4a"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(write, name, text, monkeypatch):
    monkeypatch.chdir(write("other.aac", content("adts.aac")).parent)
    with pytest.raises(InputError, match=f"{name} is not audio"):
        read_audio(write(name, text.encode()))


@pytest.fixture
def decoded(monkeypatch):
    """The length of each block that is decoded."""
    lengths, blocks = [], decoding._blocks

    def counted(*arguments):
        for block in blocks(*arguments):
            lengths.append(len(block[2]))
            yield block

    monkeypatch.setattr(decoding, "_blocks", counted)
    return lengths


def test_the_spans_of_files_decode_each_once(write, decoded):
    paths = [write(name, content(name)) for name in ("phone.m4a", "tagged.mp3", "message.opus")]
    time.sleep(0.03)
    for start in np.random.default_rng(0).uniform(0, 2, 20):
        for path in paths:
            read_audio(path, None, start, start + 1)
    assert sum(decoded) / RATE == pytest.approx(9, abs=0.1)


def test_a_changed_file_is_decoded_anew(write):
    path = write("a.g722", content("call.g722"))
    time.sleep(0.03)
    before = read_audio(path, None, 1, 2)[0]
    write("a.g722", encode("g722", "g722", -VOICE))
    assert np.corrcoef(read_audio(path, None, 1, 2)[0], before)[0, 1] < -0.98


@pytest.mark.parametrize("span", [(None, None), (0.5, 2.5)])
def test_a_clip_that_is_too_long_is_not_decoded_to_its_end(write, decoded, span):
    with pytest.raises(InputError, match="more than 1 s, and the limit is 1 s"):
        read_audio(write("a.m4a", content("phone.m4a")), None, *span, max_seconds=1)
    assert sum(decoded) < 1.2 * RATE


def test_wav_and_flac_do_without_ffmpeg(record):
    code = "import sys, emolet.audio.decoding as a; [*map(a.read_audio, sys.argv[1:])]; print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, record("a.wav"), record("a.flac")],
        capture_output=True,
        text=True,
        check=True,
        cwd=Path(emolet.__file__).parents[1],
    )
    assert "soundfile" in run.stdout.split() and "av" not in run.stdout.split()


def test_preprocessing_loads_no_decoder():
    code = "import sys, emolet.audio.preprocessing; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], text=True, cwd=Path(emolet.__file__).parents[1]
    )
    assert not {"emolet.audio.decoding", "emolet.corpora", "soundfile", "av", "torch"} & set(loaded.split())


def test_audio_is_preferred_to_its_video(write, tmp_path):
    for name in ("a.flv", "a.mp3", "a.mp4", "b.mp4", "b.wav"):
        write(name, b"")
    assert [file.name for file in files_by_name(tmp_path, "[ab]").values()] == ["a.mp3", "b.wav"]


@pytest.mark.parametrize(
    ("suffix", "law"), [(".ul", "ULAW"), (".ulaw", "ULAW"), (".al", "ALAW"), (".ALAW", "ALAW")]
)
def test_headerless_g711_is_read_at_8_khz(tmp_path, suffix, law):
    path = tmp_path / f"call{suffix}"
    wave = np.r_[np.zeros(2000), 0.5 * np.sin(np.arange(10_001) / 3)]
    soundfile.write(path, wave, 8000, law, format="RAW")
    read, rate = read_audio(path)
    assert rate == 8000 and audio_files(tmp_path) == [path]
    np.testing.assert_allclose(read, wave, atol=0.02)
