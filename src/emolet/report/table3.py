"""Table 3 in the LFST paper's wide layout, with notes on what its evidence can and cannot tell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, combinations
from math import comb

import pandas as pd

from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, verdict
from emolet.evaluation.comparisons import Comparison, stacked
from emolet.evaluation.estimates import difference_of, score_of
from emolet.evaluation.selection import FEW_SYSTEMS, featured, ranked, rivals
from emolet.evaluation.summaries import score_rows
from emolet.report.caveats import advantages, basis, corpus_caveats, unconfirmed, uncorrected
from emolet.report.glossary import PROTOCOLS
from emolet.report.table import Score, Table
from emolet.report.wording import DAGGER, counted, listed

_HEADINGS = {"accuracy": "Acc", "uar": "UAR", "macro_f1": "F1"}
_DATASETS_OF_A_PAGE = 2

# For each metric, the systems that each system is shown to beat.
_Wins = dict[str, dict[str, list[str]]]


def wide_tables(comparisons: Sequence[Comparison]) -> list[Table]:
    """A table for each protocol, or several if it has more datasets than a page is wide."""
    shown, tables = featured(comparisons), []
    for protocol in dict.fromkeys(comparison.protocol for comparison in shown):
        own = [comparison for comparison in shown if comparison.protocol == protocol]
        for number, page in enumerate(batched(own, _DATASETS_OF_A_PAGE, strict=False), 1):
            name = f"table3_{protocol}" + (f"_{number}" if number > 1 else "")
            tables.append(_wide_table(name, {comparison: shown[comparison] for comparison in page}))
    if hidden := sum(len(comparison.systems) - len(shown.get(comparison, [])) for comparison in comparisons):
        note = f"table3.csv has {counted(hidden, 'more row')}: ablations, variants and other papers' systems."
        tables[-1] = replace(tables[-1], notes=[*tables[-1].notes, note])
    return tables


def _wide_table(stem: str, shown: dict[Comparison, list[str]]) -> Table:
    homes = {system: comparison for comparison, systems in shown.items() for system in systems}
    names = sorted(homes, key=lambda name: homes[name].adapted(name))
    columns: dict[tuple[str, str], Sequence[Score | str]] = {
        ("", "System"): [homes[name].name(name) for name in names]
    }
    notes = []
    for comparison, systems in shown.items():
        compared = rivals(comparison, systems)
        wins = _wins(comparison, compared)
        for metric, heading in _HEADINGS.items():
            best = [name for name, losers in wins[metric].items() if len(losers) == len(compared) - 1]
            columns[comparison.dataset_title, heading] = [
                _entry(comparison, name, metric, name in best) if name in systems else "not run"
                for name in names
            ]
        notes += _dataset_notes(comparison, systems, wins)
    notes += dict.fromkeys(
        note for comparison, systems in shown.items() for note in advantages(comparison, systems)
    )
    scores = [entry for entries in columns.values() for entry in entries if isinstance(entry, Score)]
    first = next(iter(shown))
    caption = (
        f"Table 3. Accuracy, UAR and macro F1 in %, with 95% intervals. Protocol: {first.protocol_title}"
    )
    if any(score.bold for score in scores):
        others = "unadapted one" if len(rivals(homes[names[-1]], names)) < len(names) else "in its column"
        notes.append(f"A score in bold or starred beats every other {others}, by the paired intervals.")
    if any(score.dagger for score in scores):
        notes.append(
            f"{DAGGER} Leaves out diverged cells. Pairs are compared on the seeds that both finished."
        )
    notes[:0] = filter(None, [PROTOCOLS.get(first.base_protocol)])
    return Table(
        stem, f"{caption}.", stacked(shown, score_rows), pd.DataFrame(columns), notes, own_files=False
    )


def _entry(comparison: Comparison, system: str, metric: str, best: bool) -> Score | str:
    if not comparison.finished(system):
        return "diverged"
    return Score(score_of(comparison, system).intervals[metric], best, comparison.diverged(system) > 0)


def _dataset_notes(comparison: Comparison, systems: list[str], wins: _Wins) -> list[str]:
    count, title = len(rivals(comparison, systems)), comparison.dataset_title
    notes = [f"On {title}: {basis(comparison, systems)}"]
    if count > 1:
        sentences = [f"On {title}, {_verdicts(comparison, wins, count)}"]
        if any(wins.values()):
            sentences += uncorrected(comb(count, 2) if count <= FEW_SYSTEMS else count - 1)
        beaten = [(winner, loser) for winner, losers in wins["accuracy"].items() for loser in losers]
        notes += [" ".join(sentences), *unconfirmed(comparison, beaten)]
    return notes + corpus_caveats(comparison)


def _wins(comparison: Comparison, systems: list[str]) -> _Wins:
    wins: _Wins = {metric: {} for metric in _HEADINGS}
    for metric, won in wins.items():
        hubs = set(systems if len(systems) <= FEW_SYSTEMS else ranked(comparison, systems, metric)[:1])
        for pair in filter(hubs.intersection, combinations(systems, 2)):
            found = verdict(difference_of(comparison, *pair).intervals[metric])
            if found != CANNOT_TELL:
                winner, loser = pair if found == BETTER else pair[::-1]
                won.setdefault(winner, []).append(loser)
    return wins


def _verdicts(comparison: Comparison, wins: _Wins, systems: int) -> str:
    if systems > FEW_SYSTEMS:
        beaten = [
            f"{comparison.name(winner)} beats {len(losers)} of the other {systems - 1} in {heading}"
            for metric, heading in _HEADINGS.items()
            for winner, losers in wins[metric].items()
        ]
        return f"only the best system is compared with the rest: {'; '.join(beaten) or 'it beats none'}."
    if not any(wins.values()):
        return "the evidence cannot tell any two systems apart."
    headings: dict[tuple[str, str], list[str]] = {}
    for metric, heading in _HEADINGS.items():
        for winner, losers in wins[metric].items():
            for loser in losers:
                headings.setdefault((comparison.name(winner), comparison.name(loser)), []).append(heading)
    beaten_in: dict[tuple[str, str], list[str]] = {}
    for (winner, loser), where in headings.items():
        beaten_in.setdefault((winner, listed(where)), []).append(loser)
    ordered = sorted(beaten_in.items(), key=lambda claim: -len(claim[1]))
    claims = "; ".join(
        f"{winner} beats {', '.join(losers)} in {where}" for (winner, where), losers in ordered
    )
    decided = sum(len(losers) for by_winner in wins.values() for losers in by_winner.values())
    if decided == len(_HEADINGS) * systems * (systems - 1) // 2:
        return f"{claims}."
    return f"{claims}. Otherwise the evidence cannot tell the systems apart."
