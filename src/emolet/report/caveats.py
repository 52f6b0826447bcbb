"""Notes on how far verdicts can be trusted."""

from collections.abc import Iterable, Sequence

from emolet.evaluation.bootstrap import BETTER, verdict
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import difference_of
from emolet.evaluation.summaries import mcnemar_rows
from emolet.report.wording import listed

_LEVEL = 0.05


def pair_notes(contest: Contest, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """All the notes under a table with a verdict for each of these pairs."""
    both_ways = [*pairs, *((other, system) for system, other in pairs)]
    wins = [
        pair for pair in both_ways if verdict(difference_of(contest, *pair).intervals["accuracy"]) == BETTER
    ]
    notes = uncorrected(len(pairs)) + unconfirmed(contest, wins)
    if unequal := [system for system, other in pairs if contest.seeds(system) != contest.seeds(other)]:
        notes.append(
            f"Run with other seeds than their counterpart: {listed(unequal)}. A difference uses only those "
            "that both finished, so it is not the gap between the two scores."
        )
    return notes


def uncorrected(pairs: int) -> list[str]:
    """The note under verdicts on so many pairs of systems."""
    note = (
        f"The verdicts come from {pairs} pairs, and are not corrected for that number: in each metric, "
        "about one in twenty pairs of equal systems is called different."
    )
    return [note] * (pairs > 1)


def unconfirmed(contest: Contest, wins: Iterable[tuple[str, str]]) -> list[str]:
    """The note on those (winner, loser) in accuracy that are within the noise of single clips.

    A few speakers can agree by chance, and then give a narrower interval than their clips would.
    """
    # McNemar sees the first round alone, so it cannot speak against the evidence of more.
    wins = [pair for pair in wins if max(map(max, map(contest.seeds, pair))) < contest.folds]
    if not wins:
        return []
    tests = mcnemar_rows(contest)
    weak = set(map(frozenset, tests[tests["p"] > _LEVEL][["system", "other"]].to_numpy()))
    names = [" over ".join(pair) for pair in dict.fromkeys(wins) if frozenset(pair) in weak]
    note = f"Weak in accuracy, since McNemar's test does not confirm them (p > {_LEVEL}): {listed(names)}."
    return [note] * bool(names)
