"""From labels as typed to classes."""

import unicodedata
from collections import Counter

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.corpora.recording import Listing

# Loaded by name where `clusters` is set, as readers are.
CLUSTERING_MODULE = "emolet.corpora.clustering"

# NUL, the zero-width space, the marks of direction and the byte-order mark.
_INVISIBLE = dict.fromkeys((0x0000, 0x200B, 0x200E, 0x200F, 0xFEFF))


def tidy(text: str) -> str:
    """`text` without the differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def fold(text: str) -> str:
    """`text` without what people vary by accident."""
    return tidy(text).casefold()


def settle_labels(listing: Listing, settings: CorpusSettings) -> None:
    """Drop and merge labels as `settings` ask, and give each class its most frequent spelling."""
    typed = Counter(recording.label for recording in listing.recordings)
    # On a tie the order of rows must not decide; lower case sorts last, and wins.
    spelling = {fold(label): tidy(label) for label in sorted(typed, key=lambda label: (typed[label], label))}
    for key, named in (("merge_labels", settings.merge_labels), ("drop_labels", settings.drop_labels)):
        listing.errors += [
            f"{key}: {unknown('label', label, spelling.values())}"
            for label in named
            if fold(label) not in spelling
        ]

    merged = {fold(old): fold(new) for old, new in settings.merge_labels.items()}
    spelling |= {fold(new): tidy(new) for new in sorted(settings.merge_labels.values())}
    dropped = {fold(label) for label in settings.drop_labels}
    classes = {}
    for label in typed:
        old = fold(label)
        new = merged.get(old, old)
        if dropped.isdisjoint((old, new)):
            classes[label] = spelling[new]

    listing.recordings = [recording for recording in listing.recordings if recording.label in classes]
    for recording in listing.recordings:
        recording.label = classes[recording.label]
