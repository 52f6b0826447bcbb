"""Table 3 in the LFST paper's wide layout, with notes on what its evidence can and cannot tell."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from emolet.analysis.intervals import BETTER, CANNOT_TELL
from emolet.analysis.markup import Figure, WideTable
from emolet.analysis.summaries import FEWEST_CLIPS

HEADINGS = {"accuracy": "Acc", "macro_f1": "F1"}
PROTOCOLS = {
    "speaker": "training and test share no speaker or group",
    "random": "a speaker can be in both training and test",
    "official": "the corpus's own lists",
}
DAGGER = "†"

Row = dict[str, Any]
# For each metric, the systems that each system is shown to beat.
Wins = dict[str, dict[str, list[str]]]


def wide_tables(scores: pd.DataFrame, differences: pd.DataFrame, systems: list[str]) -> list[WideTable]:
    """One table a protocol, from the rows of table3.csv and differences.csv."""
    return [
        _wide_table(protocol, rows, differences[differences["protocol"] == protocol], systems)
        for protocol, rows in scores.groupby("protocol", sort=False)
    ]


def _wide_table(
    protocol: str, scores: pd.DataFrame, differences: pd.DataFrame, systems: list[str]
) -> WideTable:
    figures: dict[str, list[Figure]] = {name: [] for name in systems if name in set(scores["system"])}
    groups, notes = [], []
    for dataset, frame in scores.groupby("dataset", sort=False):
        rows = {row["system"]: row for row in frame.to_dict("records")}
        wins = _wins(differences[differences["dataset"] == dataset])
        for system, line in figures.items():
            for metric in HEADINGS:
                best = len(rows) > 1 and len(wins[metric].get(system, [])) == len(rows) - 1
                line.append(_figure(rows.get(system), metric, best))
        groups.append(_dataset_name(frame.iloc[0].to_dict()))
        notes.append(f"On {groups[-1]}: {' '.join(_basis(list(rows.values())))}")
        if len(rows) > 1:
            notes.append(f"On {groups[-1]}, {_verdicts(wins, len(rows))}")
    if any(figure.bold for line in figures.values() for figure in line):
        notes.append("A score in bold or starred beats every other system, by the paired intervals.")
    if any(DAGGER in figure.value for line in figures.values() for figure in line):
        notes.append(
            f"{DAGGER} Leaves out diverged cells. Pairs are compared on the seeds that both finished."
        )
    meaning = f" ({PROTOCOLS[protocol]})" if protocol in PROTOCOLS else ""
    caption = f"Accuracy and macro F1 in %, with 95% intervals. Protocol: {protocol}{meaning}."
    return WideTable(caption, "System", groups, list(HEADINGS.values()), figures, notes)


def _dataset_name(row: Row) -> str:
    kinds = ["synthetic"] * row["synthetic"] + ["simulated telephone"] * row["simulated"]
    return f"{row['dataset']} ({', '.join(kinds)})" if kinds else row["dataset"]


def _figure(row: Row | None, metric: str, best: bool) -> Figure:
    if row is None:
        return Figure("not run")
    if not row["seeds"]:
        return Figure("diverged")
    value, low, high = (100 * row[metric + suffix] for suffix in ("", "_low", "_high"))
    interval = "[no interval]" if pd.isna(low) else f"[{low:.1f}, {high:.1f}]"
    return Figure(f"{value:.1f}{DAGGER if row['diverged'] else ''}", interval, best)


def _basis(rows: list[Row]) -> Iterator[str]:
    """Sentences on what the scores rest on. One that holds for only some systems names them."""
    systems_by_remark: dict[str, list[str]] = {}
    for row in rows:
        for remark in _remarks(row):
            systems_by_remark.setdefault(remark, []).append(row["system"])
    for remark, systems in sorted(systems_by_remark.items(), key=lambda item: len(item[1]) < len(rows)):
        yield f"{remark}." if len(systems) == len(rows) else f"{remark} ({', '.join(systems)})."


def _remarks(row: Row) -> Iterator[str]:
    cells, folds = row["seeds"] + row["diverged"], row["folds"]
    yield f"{_counted(cells, 'seed')} over {_counted(folds, 'fold')}"
    if row["partial_round"]:
        yield f"A partial round: {'some clips are untested' if cells < folds else 'clips count unequally'}"
    if row["diverged"]:
        yield f"{row['diverged']} of {_counted(cells, 'cell')} diverged"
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


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _wins(differences: pd.DataFrame) -> Wins:
    wins: Wins = {metric: {} for metric in HEADINGS}
    for row in differences.to_dict("records"):
        if row["metric"] in wins and row["verdict"] != CANNOT_TELL:
            winner, loser = (row["system"], row["other"])[:: 1 if row["verdict"] == BETTER else -1]
            wins[row["metric"]].setdefault(winner, []).append(loser)
    return wins


def _verdicts(wins: Wins, systems: int) -> str:
    if not any(wins.values()):
        return "the evidence cannot tell any two systems apart."
    headings_by_claim: dict[str, list[str]] = {}
    for metric, heading in HEADINGS.items():
        for winner, losers in wins[metric].items():
            headings_by_claim.setdefault(f"{winner} beats {', '.join(losers)}", []).append(heading)
    claims = "; ".join(f"{claim} in {' and '.join(where)}" for claim, where in headings_by_claim.items())
    decided = sum(len(losers) for by_winner in wins.values() for losers in by_winner.values())
    if decided == len(HEADINGS) * systems * (systems - 1) // 2:
        return f"{claims}."
    return f"{claims}. Otherwise the evidence cannot tell the systems apart."
