"""A corpus's recordings with their final labels and ids, before any audio is opened."""

import hashlib
import os
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.labels import check_names, settle_labels
from emolet.corpora.readers import LAYOUTS, UNLABELLED, reader_module
from emolet.corpora.recording import Listing, Recording


def local_root(settings: CorpusSettings) -> Path | None:
    """The folder of a corpus that is on disk already."""
    return settings.path or (settings.manifest.parent if settings.manifest else None)


def list_recordings(settings: CorpusSettings, root: Path) -> Listing:
    """List a corpus without opening its audio.

    Args:
        settings: from `catalogue.resolve_corpus`.
        root: the folder of its files.

    Returns:
        Its recordings, sorted by `clip_id` and with their final labels, and the problems that were found.
    """
    listing: Listing = import_module(reader_module(settings)).read(settings, root)
    if listing.miscount:
        listing.warnings.append(
            f"{root} holds {listing.miscount}, so scores cannot be compared with published ones"
        )
    settle_labels(listing, settings)
    if settings.reader in LAYOUTS and settings.reader != UNLABELLED:
        check_names(listing, settings)
    for recording in listing.recordings:
        if recording.channel is None:
            recording.channel = settings.channel
    _name_clips([recording for recording in listing.recordings if not recording.clip_id])
    _drop_repeats(listing)
    if settings.max_clips and len(listing.recordings) > settings.max_clips:
        size, clips = settings.max_clips, listing.recordings
        listing.notes.append(f"max_clips: a fixed sample of {size:,} of the {len(clips):,} clips")
        drawn = sorted(clips, key=lambda recording: shuffle_key(recording.clip_id, "sample"))[:size]
        listing.recordings = sorted(drawn, key=lambda recording: recording.clip_id)
    return listing


def shuffle_key(name: str, purpose: str) -> bytes:
    """A name's place in a shuffled order, whatever the other names, their order and the machine."""
    return hashlib.sha256(f"{purpose}:{name}".encode(errors="surrogateescape")).digest()


def _name_clips(recordings: list[Recording]) -> None:
    """Name each clip after its file, and add only what tells it from its namesakes."""
    namesakes = defaultdict(list)
    for recording in recordings:
        namesakes[recording.file.stem].append(recording)
    for stem, same in namesakes.items():
        if len(same) == 1:
            same[0].clip_id = stem
            continue
        files = {str(recording.file) for recording in same}
        names = _tell_apart(files) if len(files) > 1 else dict.fromkeys(files, stem)
        spans_differ = len({(recording.start or 0, recording.end) for recording in same}) > 1
        channels_differ = len({recording.channel for recording in same}) > 1
        for recording in same:
            recording.clip_id = names[str(recording.file)]
            if spans_differ:
                end = "end" if recording.end is None else f"{recording.end:.12g}"
                recording.clip_id += f"@{recording.start or 0:.12g}-{end}"
            if channels_differ and recording.channel is not None:
                recording.clip_id += f"#{recording.channel}"


def _tell_apart(files: set[str]) -> dict[str, str]:
    """Paths below the files' common folder, so that ids survive a move of the corpus."""
    # As strings: with pathlib, this would take most of the time to list a large corpus.
    absolute = {file: os.path.abspath(file).replace(os.sep, "/") for file in files}  # noqa: PTH100
    cut = os.path.commonprefix(list(absolute.values())).rfind("/") + 1  # noqa: RUF071
    relative = {file: path[cut:] for file, path in absolute.items()}
    bare = {file: os.path.splitext(path)[0] for file, path in relative.items()}  # noqa: PTH122
    return bare if len(set(bare.values())) == len(set(relative.values())) else relative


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
