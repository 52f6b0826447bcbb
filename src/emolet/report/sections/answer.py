"""What the study found, in plain words."""

from math import isnan

import pandas as pd

from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, WORSE, Interval, verdict
from emolet.evaluation.comparisons import Comparison, stacked
from emolet.evaluation.estimates import difference_of, score_of
from emolet.evaluation.selection import FEW_SYSTEMS, candidates, featured, ranked, reference, tested_folds
from emolet.report.caveats import caveats, unconfirmed, uncorrected
from emolet.report.section import Fact, Passage, Section
from emolet.report.table import Table
from emolet.report.wording import all_named, counted, difference_text, listed, percent, score_text
from emolet.store.cells import MAJORITY

_CLIPS = {
    "random": "test clips, whose speakers it may have heard in training",
    "official": "the corpus's own test clips",
    "cross_corpus": "a corpus that it never trained on",
    "single_corpus": "the corpora that it never trained on",
}
_ONE_RUN = (
    "One training run cannot tell a better system from a luckier one, so there is no verdict. Run more seeds."
)
_RELATIONS = {
    BETTER: "It is better than {}.",
    WORSE: "It is worse than {}.",
    CANNOT_TELL: "The evidence cannot tell it from {}.",
}


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A passage a comparison, which names its best system and how sure that is."""
    shown = featured(comparisons)
    answers = [Section("", "", [_answer(one, shown.get(one, []))], one) for one in comparisons]
    return answers + (
        [Section("The best system on each dataset", "", [_overview(comparisons)])] if answers[1:] else []
    )


def _overview(comparisons: list[Comparison]) -> Table:
    rows, lines = {}, []
    for comparison in comparisons:
        best, second = [*candidates(comparison), "", ""][:2]
        score = score_of(comparison, best).accuracy
        margin = difference_of(comparison, best, second).accuracy if second else Interval(float("nan"))
        row = {"system": best, **score.columns("accuracy"), "other": second, **margin.columns("difference")}
        rows[comparison] = pd.DataFrame([row | {"verdict": verdict(margin) if second else ""}])
        lead = [comparison.name(second), difference_text(margin), verdict(margin)] if second else [""] * 3
        lines.append([comparison.title, comparison.name(best), score_text(score), *lead])
    shown = pd.DataFrame(lines, columns=["Dataset", "Best system", "Accuracy", "Next", "Margin", "Verdict"])
    caption = "The highest accuracy in %, and its paired margin over the next, with 95% intervals."
    notes = dict.fromkeys(note for one in comparisons for note in caveats(one, candidates(one)[:2]))
    return Table("best_systems", caption, stacked(comparisons, rows.__getitem__), shown, list(notes))


def _facts(comparison: Comparison, best: str, rest: list[str]) -> list[Fact]:
    scores = score_of(comparison, best).intervals
    found = {"Accuracy": (scores["accuracy"], ""), "UAR": (scores["uar"], "")}
    if rest:
        found[f"Margin over {comparison.name(rest[0])}"] = (
            difference_of(comparison, best, rest[0]).accuracy,
            "+",
        )
    facts = []
    for label, (interval, sign) in found.items():
        value, _, bounds = score_text(interval, sign).partition(" ")
        detail = "no interval" if isnan(interval.low) else f"95% {'paired ' if sign else ''}interval {bounds}"
        facts.append(
            Fact(label, "none" if isnan(interval.value) else value + (" points" if sign else "%"), detail)
        )
    return facts


def _answer(comparison: Comparison, shown: list[str]) -> Passage:
    name = comparison.name
    order = candidates(comparison)
    notes = caveats(comparison, comparison.systems)
    if not order:
        return Passage("Every cell diverged", "There are no scores.", notes)
    best, *rest = order
    # A long list is cut short, so the systems of Table 3 come first.
    verdicts = _verdicts(comparison, best, sorted(rest, key=lambda system: system not in shown))
    one_run = len(comparison.finished(best)) == 1
    next_best = [f"{name(system)} ({_percent(comparison, system)}%)" for system in rest]
    first = [
        f"{name(best)} gets {_percent(comparison, best)}% right, on {_test_clips(comparison, best)}.",
        *([f"Then come: {listed(next_best)}."] if one_run and rest else _relations(comparison, verdicts)),
        f"Always naming the commonest class gets {_percent(comparison, MAJORITY)}%.",
    ]
    if (by_recall := ranked(comparison, order, "uar")[0]) != best:
        first.append(f"With every class weighted equally (UAR), {name(by_recall)} scores highest.")
    paragraphs = [" ".join(first)]
    base = reference(comparison)
    rivals = [system for system in order if system in shown and system != base]
    judged = {best: verdicts}
    if base != best and base in shown and len(rivals) > 1 and not one_run:
        judged[base] = _verdicts(comparison, base, rivals)
        relations = " ".join(_relations(comparison, judged[base]))
        paragraphs.append(f"The reference, {name(base)}, gets {_accuracy(comparison, base)}. {relations}")

    wins = [(system, other) for system, found in judged.items() for other in found[BETTER]]
    wins += [(other, system) for system, found in judged.items() for other in found[WORSE]]
    if wins:
        pairs = len(rest) if len(judged) == 1 else len(rest) + len(set(rivals) - {best})
        notes += uncorrected(pairs)
        notes += unconfirmed(comparison, wins)
    apart = [system for system in ranked(comparison) if comparison.adapted(system)]
    if comparison.adapted(best):
        apart = []
    elif apart:
        scores = listed([f"{name(system)} gets {_accuracy(comparison, system)}" for system in apart])
        paragraphs.append(f"Ranked apart, after hearing unlabelled clips of each test speaker: {scores}.")
    if left_out := len(ranked(comparison)) - len(order) - len(apart):
        notes.append(
            f"This leaves out {counted(left_out, 'variant')}, such as ablations. The tables have them all."
        )
    if fewer := [
        system for system in rest if tested_folds(comparison, system) < tested_folds(comparison, best)
    ]:
        notes.append(f"Tested on fewer folds, and so ranked last: {all_named(comparison, fewer)}.")
    if len(order) > FEW_SYSTEMS:
        notes.append(
            f"The highest of {len(order)} test scores owes something to luck. Do not choose settings by it."
        )
    if rest and one_run:
        notes.append(_ONE_RUN)
    if not _beats_majority(comparison, best):
        notes.append(f"{name(best)} is not shown to beat the commonest class.")
    if not rest:
        headline = f"{name(best)} is the only {'candidate' if left_out or apart else 'system with a score'}"
    elif len(verdicts[BETTER]) == len(rest):
        headline = f"{name(best)} is best"
    else:
        headline = f"{name(best)} scores highest, but is not clearly best"
    return Passage(headline, "\n\n".join(paragraphs), notes, facts=_facts(comparison, best, rest))


def _test_clips(comparison: Comparison, system: str) -> str:
    splits = comparison.splits
    tested, trained = (set(splits["speaker"][splits["part"] == part]) for part in ("test", "train"))
    if comparison.base_protocol not in _CLIPS and comparison.adapted(system):
        return "clips of speakers that it heard only without labels"
    if comparison.protocol == "official" and (tested & trained) - {""}:
        return f"{_CLIPS['official']}, which share speakers with training"
    return _CLIPS.get(comparison.base_protocol, "clips of speakers that it never heard")


def _beats_majority(comparison: Comparison, system: str) -> bool:
    if len(comparison.finished(system)) > 1:
        return verdict(difference_of(comparison, system, MAJORITY).accuracy) == BETTER
    # One run has no paired interval, but its own says whether that trained model beats the baseline.
    value, low, _ = score_of(comparison, system).accuracy
    return (value if value == 1 else low) > score_of(comparison, MAJORITY).accuracy.value


def _percent(comparison: Comparison, system: str) -> str:
    return percent(score_of(comparison, system).accuracy.value)


def _accuracy(comparison: Comparison, system: str) -> str:
    value, low, high = score_of(comparison, system).accuracy
    return f"{percent(value)}%" + (
        "" if isnan(low) else f" (95% interval: {percent(low)} to {percent(high)})"
    )


def _verdicts(comparison: Comparison, system: str, others: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {kind: [] for kind in _RELATIONS}
    for other in others:
        found[verdict(difference_of(comparison, system, other).accuracy)].append(other)
    return found


def _relations(comparison: Comparison, verdicts: dict[str, list[str]]) -> list[str]:
    return [
        _RELATIONS[kind].format(all_named(comparison, systems))
        for kind, systems in verdicts.items()
        if systems
    ]
