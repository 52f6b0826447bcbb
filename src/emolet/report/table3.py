"""Table 3 in the LFST paper's wide layout, with notes on what its evidence can and cannot tell."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb
from typing import Any

import pandas as pd

from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, verdict
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import FEWEST_CLIPS, difference_of
from emolet.evaluation.selection import FEW_SYSTEMS, featured, ranked
from emolet.evaluation.summaries import score_row
from emolet.report.caveats import advantages, corpus_caveats, unconfirmed, uncorrected
from emolet.report.markup import Entry, WideTable
from emolet.report.wording import DAGGER, PROTOCOLS, counted, listed

HEADINGS = {"accuracy": "Acc", "macro_f1": "F1"}
_DATASETS_OF_A_PAGE = 3

Row = dict[str, Any]
# For each metric, the systems that each system is shown to beat.
Wins = dict[str, dict[str, list[str]]]


def wide_tables(comparisons: Sequence[Comparison]) -> list[WideTable]:
    """A table for each protocol, or several if it has more datasets than a page is wide."""
    shown, tables = featured(comparisons), []
    for protocol in dict.fromkeys(comparison.protocol for comparison in shown):
        own = [
            (comparison, systems) for comparison, systems in shown.items() if comparison.protocol == protocol
        ]
        for start in range(0, len(own), _DATASETS_OF_A_PAGE):
            tables.append(_wide_table(protocol, dict(own[start : start + _DATASETS_OF_A_PAGE])))
    if hidden := sum(len(comparison.systems) - len(shown.get(comparison, [])) for comparison in comparisons):
        tables[-1].notes.append(
            f"table3.csv has {counted(hidden, 'more row')}: ablations, variants and other papers' systems."
        )
    return tables


def _wide_table(protocol: str, shown: dict[Comparison, list[str]]) -> WideTable:
    figures: dict[str, list[Entry]] = {system: [] for systems in shown.values() for system in systems}
    groups, notes = [], []
    for comparison, systems in shown.items():
        rows = {system: score_row(comparison, system) for system in systems}
        wins = _wins(comparison, systems)
        for system, line in figures.items():
            for metric in HEADINGS:
                best = len(rows) > 1 and len(wins[metric].get(system, [])) == len(rows) - 1
                line.append(_figure(rows.get(system), metric, best))
        groups.append(comparison.dataset_title)
        notes.append(f"On {groups[-1]}: {' '.join(basis(list(rows.values())))}")
        if len(rows) > 1:
            pairs = comb(len(rows), 2) if len(rows) <= FEW_SYSTEMS else len(rows) - 1
            warning = uncorrected(pairs) if any(wins.values()) else []
            notes.append(" ".join([f"On {groups[-1]}, {_verdicts(wins, len(rows))}", *warning]))
            beaten = [(winner, loser) for winner, losers in wins["accuracy"].items() for loser in losers]
            notes += unconfirmed(comparison, beaten)
        notes += corpus_caveats(comparison)
    notes += dict.fromkeys(
        note for comparison, systems in shown.items() for note in advantages(comparison, systems)
    )
    if any(figure.bold for line in figures.values() for figure in line):
        notes.append("A score in bold or starred beats every other in its column, by the paired intervals.")
    if any(DAGGER in figure.value for line in figures.values() for figure in line):
        notes.append(
            f"{DAGGER} Leaves out diverged cells. Pairs are compared on the seeds that both finished."
        )
    meaning = f" ({PROTOCOLS[protocol]})" if protocol in PROTOCOLS else ""
    caption = f"Accuracy and macro F1 in %, with 95% intervals. Protocol: {protocol}{meaning}."
    return WideTable(caption, "System", groups, list(HEADINGS.values()), figures, notes)


def _figure(row: Row | None, metric: str, best: bool) -> Entry:
    if row is None:
        return Entry("not run")
    if not row["seeds"]:
        return Entry("diverged")
    value, low, high = (100 * row[metric + suffix] for suffix in ("", "_low", "_high"))
    interval = "[no interval]" if pd.isna(low) else f"[{low:.1f}, {high:.1f}]"
    return Entry(f"{value:.1f}{DAGGER if row['diverged'] else ''}", interval, best)


def basis(rows: list[Row]) -> Iterator[str]:
    """Sentences on what the scores rest on. One that holds for only some systems names them."""
    systems_by_remark: dict[str, list[str]] = {}
    for row in rows:
        for remark in _remarks(row):
            systems_by_remark.setdefault(remark, []).append(row["system"])
    for remark, systems in sorted(systems_by_remark.items(), key=lambda item: len(item[1]) < len(rows)):
        yield f"{remark}." if len(systems) == len(rows) else f"{remark} ({listed(systems)})."


def _remarks(row: Row) -> Iterator[str]:
    cells, folds = row["seeds"] + row["diverged"], row["folds"]
    yield f"{counted(cells, 'seed')} over {counted(folds, 'fold')}"
    if row["partial_round"]:
        yield f"A partial repeat: {'some clips are untested' if cells < folds else 'clips count unequally'}"
    if row["diverged"]:
        yield f"{row['diverged']} of {counted(cells, 'cell')} diverged"
    if not row["seeds"]:
        return
    runs = f" and {row['seeds']} runs" if row["seeds"] > 1 else ""
    yield f"Intervals resample {row['units']} {row['resampled']}{runs}"
    if row["resampled"] == "clips":
        yield "The test has one speaker or group, or names none, so they say nothing of other speakers"
    if row["seeds"] == 1:
        yield "With one run, the variation between training runs is unknown"
    if row["rare_class"]:
        yield f"F1 has no interval: a class has under {FEWEST_CLIPS} test clips, or one speaker or group"
    elif any(pd.isna(row[f"{metric}_low"]) for metric in HEADINGS):
        yield "A score that is the same in every resample has no interval"


def _wins(comparison: Comparison, systems: list[str]) -> Wins:
    wins: Wins = {metric: {} for metric in HEADINGS}
    for metric, won in wins.items():
        hubs = set(systems if len(systems) <= FEW_SYSTEMS else ranked(comparison, systems, metric)[:1])
        for pair in filter(hubs.intersection, combinations(systems, 2)):
            found = verdict(difference_of(comparison, *pair).intervals[metric])
            if found != CANNOT_TELL:
                winner, loser = pair if found == BETTER else pair[::-1]
                won.setdefault(winner, []).append(loser)
    return wins


def _verdicts(wins: Wins, systems: int) -> str:
    if systems > FEW_SYSTEMS:
        beaten = [
            f"{winner} beats {len(losers)} of the other {systems - 1} in {heading}"
            for metric, heading in HEADINGS.items()
            for winner, losers in wins[metric].items()
        ]
        return f"only the leader is compared with the rest: {'; '.join(beaten) or 'it beats none'}."
    if not any(wins.values()):
        return "the evidence cannot tell any two systems apart."
    headings: dict[tuple[str, str], list[str]] = {}
    for metric, heading in HEADINGS.items():
        for winner, losers in wins[metric].items():
            for loser in losers:
                headings.setdefault((winner, loser), []).append(heading)
    beaten_in: dict[tuple[str, str], list[str]] = {}
    for (winner, loser), where in headings.items():
        beaten_in.setdefault((winner, " and ".join(where)), []).append(loser)
    ordered = sorted(beaten_in.items(), key=lambda claim: -len(claim[1]))
    claims = "; ".join(
        f"{winner} beats {', '.join(losers)} in {where}" for (winner, where), losers in ordered
    )
    decided = sum(len(losers) for by_winner in wins.values() for losers in by_winner.values())
    if decided == len(HEADINGS) * systems * (systems - 1) // 2:
        return f"{claims}."
    return f"{claims}. Otherwise the evidence cannot tell the systems apart."
