"""Finding the files that a table names, although it may have been written on another system."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from emolet.corpora.files import AUDIO_SUFFIXES, extracted_videos
from emolet.corpora.labels import fold


def locate_files(typed: Iterable[str], root: Path) -> tuple[dict[str, Path], list[str]]:
    """The file that each typed path means, and notes on folders that were taken to have moved.

    A path that fits no file, or several, is kept as typed, and so is reported as missing.
    """
    finder = _Finder(root)
    paths = {text: posixpath.normpath(text.strip('"').replace("\\", "/")) for text in typed}
    files = {text: finder.find(path) for text, path in paths.items()}

    notes = []
    absolute = {text: path for text, path in paths.items() if re.match("/|[A-Za-z]:/", path)}
    if absolute and not any(files[text] for text in absolute):
        # All paths lose the same folders, so that angry/1.wav and sad/1.wav cannot become one file.
        shared = posixpath.commonprefix([posixpath.dirname(path) + "/" for path in absolute.values()])
        for cut in (slash.end() for slash in re.finditer("/", shared)):
            moved = {text: finder.find(path[cut:].lstrip("/")) for text, path in absolute.items()}
            if any(moved.values()):
                files |= moved
                notes.append(f"Paths under {shared[:cut]} are read from {root.absolute()}")
                break
    return {text: file or root / paths[text] for text, file in files.items()}, notes


class _Finder:
    """Finds a path as Windows and macOS do, in any letter case, and as they show it, without its suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: dict[Path, dict[str, list[Path]]] = {}

    def find(self, path: str) -> Path | None:
        try:
            file = self.root / path
            return file if file.is_file() else self._find_loosely(file)
        except OSError:  # such as a name that is too long
            return None

    def _find_loosely(self, path: Path) -> Path | None:
        parent = path.parent if path.parent.is_dir() else self._find_loosely(path.parent)
        if parent is None or not parent.is_dir():
            return None
        if parent not in self.folders:
            self.folders[parent] = defaultdict(list)
            entries = list(parent.iterdir())
            extracted = extracted_videos(entries)
            for entry in entries:
                self.folders[parent][fold(entry.name)].append(entry)
                if entry.suffix.lower() in AUDIO_SUFFIXES and entry not in extracted:
                    self.folders[parent][fold(entry.stem)].append(entry)
        matches = self.folders[parent].get(fold(path.name), [])
        return matches[0] if len(matches) == 1 else None
