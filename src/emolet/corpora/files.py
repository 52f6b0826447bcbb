"""Finding a corpus's files, and reading the lists that come with it.

Names stay strings until they match, since a corpus may have 100,000.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from emolet.audio.formats import AUDIO_SUFFIXES, may_be_recording
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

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
    """The files under `root`, at any depth, that are named as audio or video."""
    return visible_files(root, f".*{_AUDIO}")


def possible_recordings(root: Path) -> tuple[list[Path], list[Path]]:
    """What under `root` may be a recording, whatever its name; and the hidden files and folders with audio.

    A folder that cannot be listed is among the first.
    """
    files, hidden = [], []
    for folder, names in walk(root):
        files += [folder / name for name in names if may_be_recording(folder / name)]
        for entry in sorted(folder.iterdir()):
            if entry.name.startswith(("._", "__MACOSX")):  # what macOS adds
                continue
            if entry.name.startswith("."):
                if entry.suffix.lower() in AUDIO_SUFFIXES or audio_files(entry):
                    hidden.append(entry)
            elif not os.access(entry, os.R_OK) and entry.is_dir():
                files.append(entry)
    return files, hidden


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
    in_folder = [(here, names) for here, names in found if here.name == folder]
    copies = defaultdict(list)
    for here, names in in_folder or found:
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
    """List a published corpus whose file names hold their labels.

    Args:
        root: the folder to search, at any depth.
        pattern: a regular expression for the names, without their suffix.
        describe: makes the recording of one file.
        example: a file's name, for the error if none is found.
        expected: the published number of clips, if a copy should hold them all.
        folder: see `files_by_name`.
        nested: see `files_by_name`.
    """
    files = files_by_name(root, pattern, folder, nested)
    if not files:
        raise InputError(f"{root} holds no audio file that is named like {example}")
    return Listing([describe(file) for file in files.values()], expected=expected)


def read_list(
    path: Path, separator: str | None, cells: int, optional: int = 0, comment: str | tuple[()] = ()
) -> Iterator[tuple[str, list[str]]]:
    """The place and the first `cells` cells of each line, of which the last `optional` may be empty.

    A `separator` of None cuts at spaces.
    """
    try:
        # Only transcripts hold more than ASCII, and no reader uses them.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    name = str(path)
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip() and not line.startswith(comment):
            found = [cell.strip(' \t"') for cell in line.split(separator, cells)[:cells]]
            found += [""] * (cells - len(found))
            if not all(found[: cells - optional]):
                raise InputError(f"{name}, line {number}: {line[:80]!r} is not as in the published file")
            yield f"{name}, line {number}", found
