"""What the study found, in plain words."""

from math import isnan

from emolet.analysis.cells import MAJORITY
from emolet.analysis.contests import Contest
from emolet.analysis.estimates import difference_of, score_of
from emolet.analysis.intervals import BETTER, CANNOT_TELL, WORSE, verdict
from emolet.analysis.roles import FEW_SYSTEMS, featured, ranked, reference, tested_folds
from emolet.analysis.wording import caveats, contest_title, listed, percent
from emolet.report.section import Passage, Section

_CLIPS = {
    "speaker": "clips of speakers that it never heard",
    "random": "test clips, whose speakers it may have heard in training",
    "official": "the corpus's own test clips",
}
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
    order = ranked(contest, contest.systems)
    notes = caveats(contest, contest.systems)
    if not order:
        return Passage(f"{contest_title(contest)}: every cell diverged", "There are no scores.", notes)
    leader, *rest = order
    # A long list is cut short, so the systems of Table 3 come first.
    verdicts = _verdicts(contest, leader, sorted(rest, key=lambda system: system not in shown))
    majority = score_of(contest, MAJORITY).intervals["accuracy"].value
    first = [
        f"{leader} gets {_accuracy(contest, leader)} right, on {_CLIPS[contest.protocol]}.",
        *_relations(verdicts),
        f"Always naming the commonest class gets {percent(majority)}%.",
    ]
    if (by_recall := ranked(contest, order, "uar")[0]) != leader:
        first.append(f"With every class weighted equally (UAR), {by_recall} scores highest.")
    paragraphs = [" ".join(first)]
    base = reference(contest)
    rivals = [system for system in order if system in shown and system != base]
    if base != leader and base in shown and len(rivals) > 1:
        relations = " ".join(_relations(_verdicts(contest, base, rivals)))
        paragraphs.append(f"The reference, {base}, gets {_accuracy(contest, base)}. {relations}")

    if fewer := [system for system in rest if tested_folds(contest, system) < tested_folds(contest, leader)]:
        notes.append(f"Tested on fewer folds, and so ranked last: {listed(fewer)}.")
    if len(order) > FEW_SYSTEMS:
        notes.append(
            f"The highest of {len(order)} test scores owes something to luck. Do not choose settings by it."
        )
    if rest and len(contest.finished(leader)) == 1:
        notes.append("One training run cannot tell a better system from a luckier one. Run more seeds.")
    if verdict(difference_of(contest, leader, MAJORITY).intervals["accuracy"]) != BETTER:
        notes.append(f"{leader} is not shown to beat the commonest class.")
    if not rest:
        headline = f"{leader} is the only system with a score"
    elif len(verdicts[BETTER]) == len(rest):
        headline = f"{leader} is best"
    else:
        headline = f"{leader} scores highest, but is not clearly best"
    return Passage(f"{contest_title(contest)}: {headline}", "\n\n".join(paragraphs), notes)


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
