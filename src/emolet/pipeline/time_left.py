"""How long a run's jobs will still take."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

# Of its expected time, for a job that is overdue and reports no progress.
_LEAST_REST = 0.1


class Kind(NamedTuple):
    """Jobs of one kind, such as the cells of a system on a dataset, take about equally long."""

    rule: str
    name: str
    guess: float  # Seconds, by a rule of thumb.


class Running(NamedTuple):
    kind: Kind
    seconds: float
    rest: float | None  # The seconds that it still needs at its own pace, if it shows one.


class TimeLeft:
    """A kind takes what its jobs have taken so far, or else its guess, scaled as its rule's others were."""

    def __init__(self, kinds: Iterable[Kind]) -> None:
        self.waiting = Counter(kinds)
        self.taken: dict[Kind, list[float]] = defaultdict(list)

    def seconds(self, running: Sequence[Running], at_once: int) -> float:
        foreseen = defaultdict(list)
        for kind, seconds, rest in running:
            if rest is not None:
                foreseen[kind].append(seconds + rest)
        measured = {kind: fmean(times) for kind, times in (foreseen | self.taken).items()}
        ratios = defaultdict(list)
        for kind, seconds in measured.items():
            ratios[kind.rule].append(seconds / kind.guess)

        def expected(kind: Kind) -> float:
            return measured.get(kind) or kind.guess * fmean(ratios.get(kind.rule, [1]))

        rests = [(kind.rule, expected(kind), count) for kind, count in self.waiting.items() if count > 0]
        for kind, seconds, rest in running:
            usual = max(expected(kind) - seconds, _LEAST_REST * expected(kind))
            rests.append((kind.rule, usual if rest is None else rest, 1))
        longest: dict[str, float] = defaultdict(float)
        for rule, seconds, _ in rests:
            longest[rule] = max(longest[rule], seconds)
        # Either the work fills all slots, or each rule waits for the longest job of the one before it.
        return max(sum(seconds * count for _, seconds, count in rests) / at_once, sum(longest.values()))
