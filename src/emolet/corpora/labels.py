"""From labels as typed to classes."""

import re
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


def plain_number(text: str) -> str:
    """`3` for `3.0` and `3,0`, which programs make of it. Other text stays as it is."""
    whole = re.fullmatch(r"(-?\d+)[.,]0+", text)
    return whole[1] if whole else text


def class_key(label: str) -> str:
    """The same for all spellings of one class."""
    return plain_number(fold(label))


def settle_labels(listing: Listing, settings: CorpusSettings) -> None:
    """Drop and merge labels as `settings` ask, and give each class its most frequent spelling."""
    typed = Counter(recording.label for recording in listing.recordings)
    # On a tie the order of rows must not decide; lower case sorts last, and wins.
    spelling = {
        class_key(label): tidy(label) for label in sorted(typed, key=lambda label: (typed[label], label))
    }
    spellings = Counter(map(class_key, set(map(fold, typed))))
    spelling = {key: plain_number(label) if spellings[key] > 1 else label for key, label in spelling.items()}
    for key, named in (("merge_labels", settings.merge_labels), ("drop_labels", settings.drop_labels)):
        listing.errors += [
            f"{key}: {unknown('label', label, spelling.values())}"
            for label in named
            if class_key(label) not in spelling
        ]

    merged = {class_key(old): class_key(new) for old, new in settings.merge_labels.items()}
    spelling |= {class_key(new): tidy(new) for new in sorted(settings.merge_labels.values())}
    dropped = {class_key(label) for label in settings.drop_labels}
    classes = {}
    for label in typed:
        old = class_key(label)
        new = merged.get(old, old)
        if dropped.isdisjoint((old, new)):
            classes[label] = spelling[new]

    listing.recordings = [recording for recording in listing.recordings if recording.label in classes]
    for recording in listing.recordings:
        recording.label = classes[recording.label]
