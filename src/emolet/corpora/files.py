"""Finding audio files in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".nist"),
    *(".ogg", ".oga", ".opus", ".mp3"),
)


def visible_files(root: Path) -> Iterator[Path]:
    """All files under `root`, through links, without hidden ones and those that macOS adds to archives."""
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        subfolders[:] = sorted(
            name
            for name in subfolders
            # A link to a folder above it would be walked for ever.
            if not name.startswith((".", "__MACOSX"))
            and not here.resolve().is_relative_to((here / name).resolve())
        )
        yield from (here / name for name in sorted(names) if not name.startswith("."))


def audio_files(root: Path) -> list[Path]:
    return [file for file in visible_files(root) if file.suffix.lower() in AUDIO_SUFFIXES]


def files_by_name(root: Path, pattern: str, folder: str | None = None) -> dict[str, Path]:
    """The audio files whose stem matches `pattern`, at any depth and in any format, one for each stem.

    If some lie in a folder named `folder`, the others are not the corpus's audio.
    """
    files = [file for file in audio_files(root) if re.fullmatch(pattern, file.stem)]
    copies = defaultdict(list)
    for file in [file for file in files if file.parent.name == folder] or files:
        copies[file.stem].append(file)
    return {stem: _choose_copy(same) for stem, same in copies.items()}


def _choose_copy(copies: list[Path]) -> Path:
    best = min(copies, key=lambda file: (AUDIO_SUFFIXES.index(file.suffix.lower()), len(file.parts), file))
    for other in copies:
        if other != best and other.suffix == best.suffix and other.stat().st_size != best.stat().st_size:
            raise InputError(f"{best} and {other} are two versions of one clip; set `path` to one version")
    return best


def list_by_name(
    root: Path,
    pattern: str,
    describe: Callable[[Path], Recording],
    *,
    example: str,
    expected: int,
    folder: str | None = None,
) -> Listing:
    """List a published corpus of `expected` clips, whose file names hold their labels."""
    files = files_by_name(root, pattern, folder)
    if not files:
        raise InputError(f"{root} holds no audio file that is named like {example}")
    listing = Listing([describe(file) for file in files.values()])
    note_count(listing, root, expected)
    return listing


def note_count(listing: Listing, root: Path, expected: int) -> None:
    if len(listing.recordings) != expected:
        listing.warnings.append(
            f"{root} holds {len(listing.recordings):,} clips where the published corpus has {expected:,}, "
            "so scores cannot be compared with published ones"
        )
