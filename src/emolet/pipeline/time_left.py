"""How long a run's jobs will still take."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

# A job that has come this far tells its own pace.
_TELLING_SHARE = 0.05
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
    share: float  # Of its work that is done; 0 if it does not say.


class TimeLeft:
    """A kind takes what its jobs have taken so far, or else its guess, scaled as its rule's others were."""

    def __init__(self, kinds: Iterable[Kind]) -> None:
        self.waiting = Counter(kinds)
        self.taken: dict[Kind, list[float]] = defaultdict(list)

    def seconds(self, running: Sequence[Running], at_once: int) -> float:
        times = defaultdict(list, {kind: [fmean(taken)] * 3 for kind, taken in self.taken.items()})
        for job in running:
            if job.share >= _TELLING_SHARE:
                times[job.kind].append(job.seconds / job.share)
        measured = {kind: fmean(seconds) for kind, seconds in times.items()}
        ratios = defaultdict(list)
        for kind, seconds in measured.items():
            ratios[kind.rule].append(seconds / kind.guess)

        def expected(kind: Kind) -> float:
            return measured.get(kind) or kind.guess * fmean(ratios.get(kind.rule, [1]))

        rests = [(kind.rule, expected(kind), count) for kind, count in self.waiting.items() if count > 0]
        for kind, seconds, share in running:
            whole = seconds / share if share >= _TELLING_SHARE else expected(kind)
            rests.append((kind.rule, max(whole - seconds, 0 if share else _LEAST_REST * whole), 1))
        longest: dict[str, float] = defaultdict(float)
        for rule, seconds, _ in rests:
            longest[rule] = max(longest[rule], seconds)
        # Either the work fills all slots, or each rule waits for the longest job of the one before it.
        return max(sum(seconds * count for _, seconds, count in rests) / at_once, sum(longest.values()))
