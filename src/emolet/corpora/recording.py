"""What every reader returns: a corpus's recordings, and its problems in messages that stay short."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emolet.config.corpus import Channel

# What people call the training, validation and test sets.
SET_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}

MOST_ALIKE = 3  # more messages of one kind are summed up

# What differs between messages of one kind. Many modules word these messages,
# so the kind is read from the text.
_DETAILS = (
    re.compile(r"(?<!\w)'.*?'(?!\w)"),
    re.compile(r" \((?:[^()]|\([^()]*\))*\)"),
    re.compile(r"^.*(?:\.[A-Za-z]\w{1,4}\b|(?= does not exist))"),  # paths, which may hold spaces
    re.compile(r"(?<!\S)\S*/\S*|\d[\d.,]*"),
)
_SUBJECT = re.compile(r"[^:]*?\.[A-Za-z]\w{1,4}\b(?: \(clip .*?\))?|'.*?'")


@dataclass(slots=True)
class Recording:
    """A labelled audio file, a span or channel of one, or one array in a file of many."""

    file: Path
    label: str = ""  # empty until clusters give it one
    speaker: str = ""
    group: str = ""  # what must stay on one side of a split, apart from a speaker: a call, a session
    start: float | None = None
    end: float | None = None
    channel: Channel | None = None
    part: str = ""  # its set in the corpus's own split: train, validation or test
    fold: int = -1  # in the corpus's customary speaker folds
    language: str = ""  # where the corpus names one for each clip
    item: str | int | None = None  # the array's key or row
    row: int | None = None  # in the table of labels
    clip_id: str = ""  # given by the reader to arrays, and made from the file's name for all others
    attributes: dict[str, str] = field(default_factory=dict)  # such as gender; never used in training

    @property
    def place(self) -> str:
        """Where the user finds this recording."""
        if self.item is not None:
            return f"{self.file} (clip {self.clip_id})"
        return str(self.file) if self.row is None else f"row {self.row} ({self.file.name})"


@dataclass
class Listing:
    """A corpus's recordings, and what is wrong with it. Errors are collected, so that all show at once."""

    recordings: list[Recording] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the corpus was understood
    label_column: str = ""  # its header, if the labels are from a table
    expected: int | None = None  # the number of clips that was published
    # For a corpus of arrays: a recording's samples, and their rate.
    load_array: Callable[[Recording], tuple[Any, int]] | None = None

    @property
    def miscount(self) -> str:
        """How the clips that a reader found depart from the published number, if they do."""
        if self.expected in (None, len(self.recordings)):
            return ""
        return f"{len(self.recordings):,} clips where the published corpus has {self.expected:,}"


def some(names: Iterable[str], shown: int = 10, joint: str = ", ") -> str:
    """The first few of `names`, and the number of the others."""
    names = list(names)
    return joint.join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def quoted(names: Iterable[str]) -> str:
    """The first few different `names`, in quotes."""
    return some((f"'{name[:60]}'" for name in dict.fromkeys(names)), 5)


def sum_up(messages: Iterable[str]) -> list[str]:
    """Replace many messages of one kind with the first, their count and the next few places."""
    kinds = defaultdict(list)
    for message in messages:
        kind = message
        for detail in _DETAILS:
            kind = detail.sub("", kind)
        kinds[kind].append(message)
    summed = []
    for alike in kinds.values():
        if len(alike) <= MOST_ALIKE:
            summed += alike
        else:
            others = some(map(_subject, alike[1:]), 5)
            summed.append(f"{alike[0]}\n  {len(alike):,} like this, also {others}")
    return summed


def _subject(message: str) -> str:
    subject = re.search(r"row \d+", message) or _SUBJECT.search(message)
    return subject[0].strip() if subject else message
