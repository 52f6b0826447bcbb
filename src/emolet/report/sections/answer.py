"""What the study found, in plain words."""

from math import isnan

from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, WORSE, verdict
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import difference_of, score_of
from emolet.evaluation.selection import FEW_SYSTEMS, contenders, featured, ranked, reference, tested_folds
from emolet.report.caveats import unconfirmed, uncorrected
from emolet.report.section import Passage, Section
from emolet.report.wording import caveats, contest_title, counted, listed, percent
from emolet.store.cells import MAJORITY

_CLIPS = {
    "speaker": "clips of speakers that it never heard",
    "random": "test clips, whose speakers it may have heard in training",
    "official": "the corpus's own test clips",
}
_ONE_RUN = (
    "One training run cannot tell a better system from a luckier one, so there is no verdict. Run more seeds."
)
_RELATIONS = {
    BETTER: "It is better than {}.",
    WORSE: "It is worse than {}.",
    CANNOT_TELL: "The evidence cannot tell it from {}.",
}


def sections(contests: list[Contest]) -> list[Section]:
    shown = featured(contests)
    answers = [_answer(contest, shown.get(contest, [])) for contest in contests]
    return [Section("The answer", "", answers)]


def _answer(contest: Contest, shown: list[str]) -> Passage:
    order = contenders(contest)
    notes = caveats(contest, contest.systems)
    if not order:
        return Passage(f"{contest_title(contest)}: every cell diverged", "There are no scores.", notes)
    leader, *rest = order
    # A long list is cut short, so the systems of Table 3 come first.
    verdicts = _verdicts(contest, leader, sorted(rest, key=lambda system: system not in shown))
    one_run = len(contest.finished(leader)) == 1
    next_best = [f"{system} ({_percent(contest, system)}%)" for system in rest]
    first = [
        f"{leader} gets {_accuracy(contest, leader)} right, on {_test_clips(contest)}.",
        *([f"Then come: {listed(next_best)}."] if one_run and rest else _relations(verdicts)),
        f"Always naming the commonest class gets {_percent(contest, MAJORITY)}%.",
    ]
    if (by_recall := ranked(contest, order, "uar")[0]) != leader:
        first.append(f"With every class weighted equally (UAR), {by_recall} scores highest.")
    paragraphs = [" ".join(first)]
    base = reference(contest)
    rivals = [system for system in order if system in shown and system != base]
    judged = {leader: verdicts}
    if base != leader and base in shown and len(rivals) > 1 and not one_run:
        judged[base] = _verdicts(contest, base, rivals)
        relations = " ".join(_relations(judged[base]))
        paragraphs.append(f"The reference, {base}, gets {_accuracy(contest, base)}. {relations}")

    wins = [(system, other) for system, found in judged.items() for other in found[BETTER]]
    wins += [(other, system) for system, found in judged.items() for other in found[WORSE]]
    if wins:
        notes += uncorrected(len(rest) + len(set(rivals) - {leader}) * (len(judged) > 1))
        notes += unconfirmed(contest, wins)
    if left_out := len(ranked(contest, contest.systems)) - len(order):
        notes.append(
            f"This leaves out {counted(left_out, 'variant')}: ablations, or learning rates that lost on "
            "validation. The tables have them all."
        )
    if fewer := [system for system in rest if tested_folds(contest, system) < tested_folds(contest, leader)]:
        notes.append(f"Tested on fewer folds, and so ranked last: {listed(fewer)}.")
    if len(order) > FEW_SYSTEMS:
        notes.append(
            f"The highest of {len(order)} test scores owes something to luck. Do not choose settings by it."
        )
    if rest and one_run:
        notes.append(_ONE_RUN)
    if not _beats_majority(contest, leader):
        notes.append(f"{leader} is not shown to beat the commonest class.")
    if not rest:
        headline = f"{leader} is the only {'contender' if left_out else 'system with a score'}"
    elif len(verdicts[BETTER]) == len(rest):
        headline = f"{leader} is best"
    else:
        headline = f"{leader} scores highest, but is not clearly best"
    return Passage(f"{contest_title(contest)}: {headline}", "\n\n".join(paragraphs), notes)


def _test_clips(contest: Contest) -> str:
    splits = contest.splits
    tested, trained = (set(splits["speaker"][splits["part"] == part]) for part in ("test", "train"))
    heard = contest.protocol == "official" and (tested & trained) - {""}
    return _CLIPS[contest.protocol] + ", which share speakers with training" * bool(heard)


def _beats_majority(contest: Contest, system: str) -> bool:
    if len(contest.finished(system)) > 1:
        return verdict(difference_of(contest, system, MAJORITY).intervals["accuracy"]) == BETTER
    # One run has no paired interval, but its own says whether that trained model beats the baseline.
    value, low, _ = score_of(contest, system).intervals["accuracy"]
    return (value if value == 1 else low) > score_of(contest, MAJORITY).intervals["accuracy"].value


def _percent(contest: Contest, system: str) -> str:
    return percent(score_of(contest, system).intervals["accuracy"].value)


def _accuracy(contest: Contest, system: str) -> str:
    value, low, high = score_of(contest, system).intervals["accuracy"]
    return f"{percent(value)}%" + (
        "" if isnan(low) else f" (95% interval: {percent(low)} to {percent(high)})"
    )


def _verdicts(contest: Contest, system: str, others: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {kind: [] for kind in _RELATIONS}
    for other in others:
        found[verdict(difference_of(contest, system, other).intervals["accuracy"])].append(other)
    return found


def _relations(verdicts: dict[str, list[str]]) -> list[str]:
    return [_RELATIONS[kind].format(listed(systems)) for kind, systems in verdicts.items() if systems]
