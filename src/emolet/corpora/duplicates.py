"""Which clips must stay on one side of a split: duplicates of one recording, and linked groups."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from emolet.corpora.recording import Recording, some
from emolet.corpora.vocabulary import loose

# A study counts its groups before any work, so this module imports nothing heavy.
if TYPE_CHECKING:
    import pandas as pd


def link(names: Sequence[str], *keys: Sequence[Hashable]) -> list[str]:
    """Join items that share any key, also through others, and give each the first name in its set.

    Each of `keys` has one value an item. An empty value joins nothing.
    """
    parents = list(range(len(names)))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = item = parents[parents[item]]
        return item

    for values in keys:
        first: dict[Hashable, int] = {}
        for item, value in enumerate(values):
            if value:
                parents[root(item)] = root(first.setdefault(value, item))
    roots = list(map(root, range(len(names))))
    first_name = dict(sorted(zip(roots, names, strict=True), reverse=True))
    return [first_name[one] for one in roots]


def linked_groups(recordings: Sequence[Recording]) -> list[str]:
    """Each clip's group, widened to all that shares a speaker or a group with it."""
    speakers = [recording.speaker or recording.group for recording in recordings]
    groups = [recording.group or recording.speaker for recording in recordings]
    # `Anna` and `anna`, or `03` and `3`, keep their spelling, but are not trusted to be two people.
    keys = {name: loose(name) for name in {*speakers, *groups}}
    return link(groups, [keys[name] for name in groups], [keys[name] for name in speakers])


def originals(recordings: Sequence[Recording], digests: Sequence[str]) -> list[str]:
    """For each clip, the first of its duplicates: clips with equal samples, or spans that overlap."""
    tracks = defaultdict(list)
    for recording in recordings:
        voice = recording.speaker or recording.group
        tracks[recording.file, recording.item, recording.channel, voice].append(recording)
    first_overlapping = {}
    for spans in tracks.values():
        first, reach = "", 0.0
        for span in sorted(spans, key=lambda span: span.start or 0):
            if (span.start or 0) >= reach:
                first = span.clip_id
            first_overlapping[span.clip_id] = first
            reach = max(reach, span.end or math.inf)
    names = [recording.clip_id for recording in recordings]
    return link(names, digests, [first_overlapping[name] for name in names])


def parted_duplicates(manifest: pd.DataFrame, column: str, name: str) -> list[str]:
    """Describe each set of duplicates that has more than one value in `column`, by the clips' `name`."""
    copies = manifest[manifest["original"].duplicated(keep=False)]
    parted = copies[copies.groupby("original")[column].transform("nunique") > 1]
    sets = defaultdict(list)
    for original, clip, value in zip(parted["original"], parted[name], parted[column], strict=True):
        sets[original].append(f"{clip} with {column} '{value}'")
    return [some(sets[original], joint=" and ") for original in sorted(sets)]
