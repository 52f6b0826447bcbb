"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emolet.config.corpus import Channel

# What people call the parts of a split.
PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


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
    part: str = ""  # in the corpus's own split
    fold: int = -1  # in the corpus's customary speaker folds
    language: str = ""  # where the corpus names one for each clip
    item: str | int | None = None  # the array's key or row
    row: int | None = None  # in the table of labels
    clip_id: str = ""  # given by the reader to arrays, and made from the file's name for all others

    @property
    def place(self) -> str:
        """Where the user finds this recording."""
        if self.item is not None:
            return f"{self.file} (clip {self.clip_id})"
        return str(self.file) if self.row is None else f"row {self.row} ({self.file.name})"

    def description(self) -> tuple[Any, ...]:
        """All that is said of the clip, apart from where its file and its row lie."""
        voice = self.speaker, self.group, self.language
        return (
            self.clip_id,
            self.label,
            *voice,
            self.part,
            self.fold,
            self.start,
            self.end,
            self.channel,
            self.item,
        )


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
