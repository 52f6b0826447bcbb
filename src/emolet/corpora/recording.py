"""What every reader returns."""

from dataclasses import dataclass, field
from pathlib import Path

from emolet.config.corpus import Channel

# What people call the parts of a split.
PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(slots=True)
class Recording:
    """A labelled audio file, or a span or channel of one."""

    file: Path
    label: str
    speaker: str = ""
    group: str = ""  # what must stay on one side of a split, apart from a speaker: a call, a session
    start: float | None = None
    end: float | None = None
    channel: Channel | None = None
    part: str = ""  # in the corpus's own split
    fold: int = -1  # in the corpus's customary speaker folds
    row: int | None = None  # in the table of labels
    clip_id: str = ""

    @property
    def place(self) -> str:
        """Where the user finds this recording."""
        return str(self.file) if self.row is None else f"row {self.row} ({self.file.name})"


@dataclass
class Listing:
    """A corpus's recordings, and what is wrong with it. Errors are collected, so that all show at once."""

    recordings: list[Recording] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the corpus was understood
