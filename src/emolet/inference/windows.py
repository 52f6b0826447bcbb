"""How a recording is cut into the spans that each get a prediction."""

import math
from collections.abc import Iterator

from emolet.errors import InputError

LONGEST_WHOLE_SECONDS = 30.0
DEFAULT_WINDOW_SECONDS = 5.0
WINDOW_SECONDS = (0.1, 60.0)
SHORTEST_STEP_SECONDS = 0.01


def check_windows(window: float | None, step: float | None) -> None:
    shortest, longest = WINDOW_SECONDS
    if window is not None and not shortest <= window <= longest:
        raise InputError(f"window must be from {shortest:g} to {longest:g} seconds, not {window:g}")
    longest = window or DEFAULT_WINDOW_SECONDS
    if step is not None and not SHORTEST_STEP_SECONDS <= step <= longest:
        raise InputError(
            f"step must be from {SHORTEST_STEP_SECONDS:g} s to the window, {longest:g} s, not {step:g}"
        )


def spans(samples: int, rate: int, window: float | None, step: float | None) -> Iterator[tuple[int, int]]:
    """First and last-plus-one sample of each window. Together they cover the recording.

    Without `window` and `step`, up to 30 s are one span. The last window is stretched or shortened,
    by at most half a step, to end with the recording, so that no scrap gets a verdict of its own.
    """
    check_windows(window, step)
    if window is None and step is None and samples <= LONGEST_WHOLE_SECONDS * rate:
        yield 0, samples
        return
    size = (window or DEFAULT_WINDOW_SECONDS) * rate
    advance = step * rate if step else size
    last = max(0, math.floor((samples - size) / advance + 0.5))
    for number in range(last + 1):
        yield round(number * advance), samples if number == last else round(number * advance + size)
