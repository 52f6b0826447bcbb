"""A corpus's recordings with their final labels and ids, before any audio is opened."""

import os
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.labels import settle_labels
from emolet.corpora.readers import reader_module
from emolet.corpora.recording import Listing, Recording


def local_root(settings: CorpusSettings) -> Path | None:
    """The folder of a corpus that is on disk already."""
    return settings.path or (settings.manifest and settings.manifest.parent)


def list_recordings(settings: CorpusSettings, root: Path) -> Listing:
    """Read the corpus under `root`. Its recordings come sorted by `clip_id`."""
    listing: Listing = import_module(reader_module(settings)).read(settings, root)
    settle_labels(listing, settings)
    for recording in listing.recordings:
        if recording.channel is None:
            recording.channel = settings.channel
    _name_clips(listing.recordings)
    _drop_repeats(listing)
    return listing


def _name_clips(recordings: list[Recording]) -> None:
    """Name each clip after its file, and add only what tells it from its namesakes."""
    namesakes = defaultdict(list)
    for recording in recordings:
        namesakes[recording.file.stem].append(recording)
    for stem, same in namesakes.items():
        files = {recording.file for recording in same}
        names = _tell_apart(files) if len(files) > 1 else dict.fromkeys(files, stem)
        spans_differ = len({(recording.start or 0, recording.end) for recording in same}) > 1
        channels_differ = len({recording.channel for recording in same}) > 1
        for recording in same:
            recording.clip_id = names[recording.file]
            if spans_differ:
                end = "end" if recording.end is None else f"{recording.end:.12g}"
                recording.clip_id += f"@{recording.start or 0:.12g}-{end}"
            if channels_differ and recording.channel is not None:
                recording.clip_id += f"#{recording.channel}"


def _tell_apart(files: set[Path]) -> dict[Path, str]:
    """Paths below the files' common folder, so that ids survive a move of the corpus."""
    absolute = {file: os.path.normpath(file.absolute()) for file in files}
    common = os.path.commonpath([Path(path).parent for path in absolute.values()])
    relative = {file: Path(path).relative_to(common) for file, path in absolute.items()}
    bare = {file: path.with_suffix("") for file, path in relative.items()}
    names = bare if len(set(bare.values())) == len(set(relative.values())) else relative
    return {file: name.as_posix() for file, name in names.items()}


def _drop_repeats(listing: Listing) -> None:
    kept: dict[str, Recording] = {}
    for recording in listing.recordings:
        first = kept.setdefault(recording.clip_id, recording)
        if first is recording:
            continue
        both = f"{first.place} and {recording.place} list the same clip"
        differences = [
            f"{key} '{getattr(first, key)}' and '{getattr(recording, key)}'"
            for key in ("label", "speaker", "group", "part")
            if getattr(first, key) != getattr(recording, key)
        ]
        if differences:
            listing.errors.append(f"{both} with {', '.join(differences)}; keep one of them")
        else:
            listing.warnings.append(f"{both}; it counts once")
    listing.recordings = [kept[clip_id] for clip_id in sorted(kept)]
