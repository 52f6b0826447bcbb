"""Telling audio from other files, by suffix or first bytes. The Snakefile imports this, so it is light."""

import re
import stat
from pathlib import Path

# Telephone audio that only its suffix describes, with FFmpeg's name for it. libsndfile knows the others.
HEADERLESS = {
    **{".g722": "g722", ".722": "g722", ".g729": "g729", ".sln": "sln"},
    **{".ul": "mulaw", ".ulaw": "mulaw", ".al": "alaw", ".alaw": "alaw"},
    **dict.fromkeys((".gsm", ".vox", ".au", ".snd")),
}
# Audio that nothing describes.
RAW = (".raw", ".pcm")
_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".3g2", ".webm", ".mkv", ".avi", ".wmv", ".asf", ".flv"),
    *(".ogv", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
)
# Of several copies of a recording, the one whose suffix comes first is read.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".nist"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b", ".aac", ".wma", ".mka", ".weba", ".wv", ".ape"),
    *(".mp2", ".ac3", ".spx", ".amr", ".awb", ".3ga", ".g722", ".722", ".g729", ".sln", ".gsm", ".vox"),
    *(".ul", ".ulaw", ".al", ".alaw"),
    *_VIDEO_SUFFIXES,
)
# How files of sound or video start. Bare MP3 and AAC frames have no such mark.
SIGNATURE = re.compile(
    rb"(RIFF|RIFX|RF64|FORM)....(WAVE|AVI |AIF[FC]|8SVX|16SV)|riff\.\x91|fLaC|OggS|caff|\.snd|dns\.|NIST_1A"
    rb"|....(ftyp(?!hei|mif1|avif)|moov|mdat|wide)|\x1aE\xdf\xa3|#!AMR|0&\xb2\x75|FLV\x01|wvpk|MAC "
    rb"|\0\0\x01\xba|(G.{187}){4}|(.{4}G.{187}){4}",
    re.S,
)
# What lies beside recordings and is not text.
_SIDE_SUFFIXES = (
    *(".txt", ".csv", ".tsv", ".json", ".xml", ".textgrid", ".srt", ".ini", ".log", ".pdf", ".doc", ".docx"),
    *(".xls", ".xlsx", ".ods", ".odt", ".pptx", ".parquet", ".db", ".npy", ".npz", ".pkl", ".pyc", ".pt"),
    *(".safetensors", ".onnx", ".jpg", ".jpeg", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".heic"),
    *(".avif", ".ico"),
)


def may_be_recording(file: Path) -> bool:
    """Whether a file is worth decoding: it is named as audio, or is neither text nor a known other type."""
    if file.suffix.lower() in AUDIO_SUFFIXES:
        return True
    try:
        if not stat.S_ISREG(file.stat().st_mode):  # Opening a pipe would wait for ever.
            return False
        with file.open("rb") as stream:
            head = stream.read(4096)
    except FileNotFoundError:  # a link that leads nowhere
        return False
    except OSError:
        return file.suffix.lower() not in _SIDE_SUFFIXES
    if not re.search(rb"[\0-\x08\x0e-\x1a]", head) and head.decode(errors="replace").count("\ufffd") < 2:
        return file.suffix.lower() in RAW  # It reads as text.
    return bool(SIGNATURE.match(head) or head.startswith(b"ID3")) or file.suffix.lower() not in _SIDE_SUFFIXES


def extracted_videos(files: list[Path]) -> set[Path]:
    """The videos that have an audio file of the same name beside them, which is taken for their sound."""
    videos = {file for file in files if file.suffix.lower() in _VIDEO_SUFFIXES}
    audio = (file for file in files if file not in videos and file.suffix.lower() in AUDIO_SUFFIXES)
    names = {file.with_suffix("") for file in audio}
    return {video for video in videos if video.with_suffix("") in names}
