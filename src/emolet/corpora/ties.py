"""Which clips must stay on one side of a split."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from emolet.corpora.recording import Recording, some
from emolet.corpora.vocabulary import loose


def tie(names: Sequence[str], *keys: Iterable[Hashable]) -> list[str]:
    """Join items that share any key, also through others, and give each its set's first name.

    Each of `keys` has one value an item. An empty value joins nothing.
    """
    parents = list(range(len(names)))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for values in keys:
        first: dict[Hashable, int] = {}
        for item, value in enumerate(values):
            if value:
                low, high = sorted((root(item), root(first.setdefault(value, item))), key=names.__getitem__)
                parents[high] = low
    return [names[root(item)] for item in range(len(names))]


def linked_groups(recordings: Sequence[Recording]) -> list[str]:
    """Each clip's group, widened to all that shares a speaker or a group with it."""
    speakers = [recording.speaker or recording.group for recording in recordings]
    groups = [recording.group or recording.speaker for recording in recordings]
    # `Anna` and `anna`, or `03` and `3`, keep their spelling, but are not trusted to be two people.
    keys = {name: loose(name) for name in {*speakers, *groups}}
    return tie(groups, map(keys.get, groups), map(keys.get, speakers))


def parted_twins(manifest: pd.DataFrame, column: str, name: str) -> list[str]:
    """Describe each set of twins that has more than one value in `column`, by the clips' `name` column."""
    twins = manifest[manifest["twin"].duplicated(keep=False)]
    parted = twins[twins.groupby("twin")[column].transform("nunique") > 1]
    sets = defaultdict(list)
    for twin, clip, value in zip(parted["twin"], parted[name], parted[column], strict=True):
        sets[twin].append(f"{clip} with {column} '{value}'")
    return [some(sets[twin], joint=" and ") for twin in sorted(sets)]
