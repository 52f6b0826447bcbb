"""Leaving out the few bad clips of a large corpus, where `max_unusable` allows it."""

import math

import pandas as pd

# Of one recording in two parts, the test part keeps its copy, so that it stays the published one.
_KEEPERS = {"test": 0, "validation": 1}


def sift(clips: pd.DataFrame, unusable: list[str], share: float) -> tuple[pd.DataFrame, list[str]] | None:
    """The clips that remain and why the others do not, or None if over `share` of them would have to go."""
    usable = clips[clips["rate"].notna()]
    ranked = usable.assign(rank=usable["part"].map(_KEEPERS)).sort_values(["rank", "clip_id"])
    first = ranked.groupby("twin")[["speaker", "part", "place"]].transform("first").loc[usable.index]
    parted = (usable["speaker"] != first["speaker"]) | (usable["part"] != first["part"])
    reasons = [
        *unusable,
        *(
            f"{copy} repeats {original}, under another speaker or part"
            for copy, original in zip(usable.loc[parted, "place"], first.loc[parted, "place"], strict=True)
        ),
    ]
    if len(reasons) > math.ceil(share * len(clips)) or usable.empty:
        return None
    return usable[~parted], [f"left out: {reason}" for reason in reasons]
