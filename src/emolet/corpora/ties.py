"""Which clips must stay on one side of a split."""

from collections.abc import Hashable, Iterable, Sequence

import pandas as pd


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


def parted_twins(manifest: pd.DataFrame, column: str, name: str) -> list[str]:
    """Describe each set of twins that has more than one value in `column`, by the clips' `name` column."""
    twins = manifest[manifest["twin"].duplicated(keep=False)]
    parted = twins[twins.groupby("twin")[column].transform("nunique") > 1]
    return [
        " and ".join(same[name] + f" with {column} '" + same[column] + "'")
        for _, same in parted.groupby("twin")
    ]
