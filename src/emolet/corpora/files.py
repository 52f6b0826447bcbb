"""Finding files in a folder. Names stay strings until they match, since a corpus may have 100,000."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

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
_AUDIO = f"(?i:{'|'.join(map(re.escape, AUDIO_SUFFIXES))})"


def walk(root: Path, pattern: str = ".*") -> Iterator[tuple[Path, list[str]]]:
    """Each folder, and its files' names that match. Hidden ones, and what macOS adds, are passed over."""
    matches = re.compile(rf"(?s)(?!\.)(?:{pattern})").fullmatch
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith((".", "__MACOSX")) and not _loops(here / name)
        )
        yield here, sorted(filter(matches, names))


def _loops(folder: Path) -> bool:
    """A link to a folder above it would be walked for ever."""
    return folder.is_symlink() and any(
        above.resolve().is_relative_to(folder.resolve()) for above in folder.parents
    )


def visible_files(root: Path, pattern: str = ".*") -> list[Path]:
    """The files under `root` whose names match `pattern`, at any depth and through links."""
    return [folder / name for folder, names in walk(root, pattern) for name in names]


def audio_files(root: Path) -> list[Path]:
    return visible_files(root, f".*{_AUDIO}")


def possible_recordings(root: Path) -> tuple[list[Path], list[Path]]:
    """What under `root` may be a recording, whatever its name; and the hidden files and folders with audio.

    A folder that cannot be listed is among the first.
    """
    files, hidden = [], []
    for folder, names in walk(root):
        files += [folder / name for name in names if _may_be_recording(folder / name)]
        for entry in sorted(folder.iterdir()):
            if entry.name.startswith(("._", "__MACOSX")):  # what macOS adds
                continue
            if entry.name.startswith("."):
                if entry.suffix.lower() in AUDIO_SUFFIXES or audio_files(entry):
                    hidden.append(entry)
            elif not os.access(entry, os.R_OK) and os.path.isdir(entry):  # noqa: PTH112 (it never raises)
                files.append(entry)
    return files, hidden


def _may_be_recording(file: Path) -> bool:
    if file.suffix.lower() in AUDIO_SUFFIXES:
        return True
    try:
        if not file.is_file():  # Opening a pipe would wait for ever.
            return False
        with file.open("rb") as stream:
            head = stream.read(4096)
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


def file_named(root: Path, name: str) -> Path:
    """The corpus's one file of this name, wherever its archive put it."""
    copies = visible_files(root, re.escape(name))
    if not copies:
        raise InputError(f"{root} holds no file {name}")
    return _choose_copy(copies)


def files_by_name(
    root: Path, pattern: str, folder: str | None = None, nested: bool = False
) -> dict[str, Path]:
    """The audio files whose stem matches `pattern`, at any depth and in any format, one for each stem.

    If some lie in a folder named `folder`, the others are not the corpus's audio. With `nested`, a file is
    known by its folder too, as `folder/stem`.
    """
    found = [(here, names) for here, names in walk(root, f"(?:{pattern}){_AUDIO}") if names]
    copies = defaultdict(list)
    for here, names in [(here, names) for here, names in found if here.name == folder] or found:
        prefix = f"{here.name or here.resolve().name}/" if nested else ""
        for name in names:
            copies[prefix + name.rpartition(".")[0]].append(here / name)
    return {key: same[0] if len(same) == 1 else _choose_copy(same) for key, same in copies.items()}


def _choose_copy(copies: list[Path]) -> Path:
    rank = {suffix: at for at, suffix in enumerate(AUDIO_SUFFIXES)}
    best = min(copies, key=lambda file: (rank.get(file.suffix.lower(), 0), len(file.parts), file))
    for other in copies:
        if other != best and other.suffix == best.suffix and _size(other) != _size(best):
            raise InputError(f"{best} and {other} are two versions of one file; set `path` to one version")
    return best


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError as error:  # such as a link that leads nowhere
        raise InputError(f"{file} cannot be read: {error.strerror}") from None


def list_by_name(
    root: Path,
    pattern: str,
    describe: Callable[[Path], Recording],
    *,
    example: str,
    expected: int | None,
    folder: str | None = None,
    nested: bool = False,
) -> Listing:
    """List a published corpus of `expected` clips, whose file names hold their labels."""
    files = files_by_name(root, pattern, folder, nested)
    if not files:
        raise InputError(f"{root} holds no audio file that is named like {example}")
    return Listing([describe(file) for file in files.values()], expected=expected)
