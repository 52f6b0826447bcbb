"""What a user asks of `predict`: its channels, its windows and its least confidence. It imports no torch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from emolet.config.corpus import Channel, parse_channel
from emolet.errors import InputError

LONGEST_WHOLE_SECONDS = 30.0
DEFAULT_WINDOW_SECONDS = 5.0
WINDOW_SECONDS = (0.1, 60.0)
SHORTEST_STEP_SECONDS = 0.01

type Channels = Channel | Literal["each"]


def parse_channels(given: object) -> Channels:
    """A channel as users write it, or `each`."""
    if str(given).strip().lower() == "each":
        return "each"
    try:
        return parse_channel(given)
    except InputError as error:
        raise InputError(f"{error}, or each for all of them") from None


def check_confidence(least: float) -> None:
    if not 0 <= least <= 1:
        raise InputError(f"the least confidence must be a probability from 0 to 1, not {least:g}")


@dataclass(frozen=True)
class Cutting:
    """What the user asked for, in seconds. With nothing set, the recording's length decides."""

    window: float | None = None
    step: float | None = None
    timeline: bool = False

    def __post_init__(self) -> None:
        window, step = self.window, self.step
        shortest, longest = WINDOW_SECONDS
        if window is not None and not shortest <= window <= longest:
            raise InputError(f"window must be from {shortest:g} to {longest:g} seconds, not {window:g}")
        longest = window or DEFAULT_WINDOW_SECONDS
        if step is not None and not SHORTEST_STEP_SECONDS <= step <= longest:
            raise InputError(
                f"step must be from {SHORTEST_STEP_SECONDS:g} s to the window, {longest:g} s, not {step:g}"
            )
        if self.timeline and self.has_windows:
            raise InputError("a timeline follows the speech, so it takes no window or step")

    @property
    def has_windows(self) -> bool:
        return self.window is not None or self.step is not None


def spans(samples: int, rate: int, window: float | None, step: float | None) -> Iterator[tuple[int, int]]:
    """First and last-plus-one sample of each window. Together they cover the recording.

    The last window is stretched or shortened, by at most half a step, to end with the recording, so that no
    scrap gets a verdict of its own.
    """
    size = (window or DEFAULT_WINDOW_SECONDS) * rate
    advance = step * rate if step else size
    last = max(0, math.floor((samples - size) / advance + 0.5))
    for number in range(last + 1):
        yield round(number * advance), samples if number == last else round(number * advance + size)
