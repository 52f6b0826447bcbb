"""From labels as typed to classes."""

import unicodedata
from collections import Counter

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.corpora.recording import Listing


def fold(text: str) -> str:
    """`text` without what people vary by accident: letter case, spaces and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def settle_labels(listing: Listing, settings: CorpusSettings) -> None:
    """Drop and merge labels as `settings` ask, and give each class its most frequent spelling."""
    typed = Counter(recording.label for recording in listing.recordings)
    # On a tie the order of rows must not decide; lower case sorts last, and wins.
    spelling = {fold(label): label for label in sorted(typed, key=lambda label: (typed[label], label))}
    for key, named in (("merge_labels", settings.merge_labels), ("drop_labels", settings.drop_labels)):
        listing.errors += [
            f"{key}: {unknown('label', label, spelling.values())}"
            for label in named
            if fold(label) not in spelling
        ]

    merged = {fold(old): fold(new) for old, new in settings.merge_labels.items()}
    spelling |= {fold(new): new.strip() for new in sorted(settings.merge_labels.values())}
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
