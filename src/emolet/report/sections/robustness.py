"""Trained cells on audio unlike their training: disturbed clips, a telephone line and other corpora."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import estimate, estimate_among
from emolet.evaluation.selection import featured, ranked
from emolet.report.figures.style import GREY, WIDTH, legend_below
from emolet.report.looks import Looks, looks_of
from emolet.report.result_tables import stacked
from emolet.report.section import Plot, Section, Table
from emolet.report.wording import (
    caveats,
    contest_title,
    item_name,
    listed,
    marked,
    other_title,
    percent,
    score_text,
)

_TEXT = (
    "Models are tested as they were trained, on their own test clips with one disturbance each, and on "
    "other corpora. There, they choose among the classes that both corpora have."
)
# In the order in which they are shown.
_TITLES = {
    "clean": "clean",
    "noise": "{:g} dB SNR",
    "real_noise": "real noise, {:g} dB SNR",
    "silent_pauses": "silent pauses",
    "noisy_pauses": "pauses with room noise",
    "click": "a click",
    "quiet": "30 dB less gain",
    "echo": "simulated room",
    "telephone": "simulated telephone",
}
_BOUNDS = ("", "_low", "_high")


def sections(contests: list[Contest]) -> list[Section]:
    shown = featured(contests)
    items: list[Table | Plot] = []
    for contest in contests:
        rows = pd.DataFrame(
            row for system in ranked(contest, contest.systems) for row in _rows(contest, system)
        )
        if len(rows):
            rows["title"] = [_title(row, contests) for row in rows.to_dict("records")]
            measured = list(rows["system"].unique())
            usual = looks_of(contest, list(dict.fromkeys([*shown.get(contest, []), *measured])))
            looks = {system: usual[system] for system in usual if system in measured}
            items += [_plot(contest, rows, looks or looks_of(contest, measured)), _table(contest, rows)]
    return [Section("Robustness", _TEXT, items)] if items else []


def _rows(contest: Contest, system: str) -> Iterator[dict[str, Any]]:
    tested = contest.attached("robustness", system)
    if not len(tested):
        return
    keys = ["condition", "snr_db", "other_dataset"]
    for values, own in tested.groupby(keys, sort=False, dropna=False):
        row = {"system": system, **dict(zip(keys, values, strict=True))}
        if row["other_dataset"]:
            intervals, support = estimate_among(own.drop_duplicates("clip_id").set_index("clip_id"), own)
        else:
            intervals, support = estimate(contest, own)
        for metric, interval in intervals.items():
            row |= {metric + bound: number for bound, number in zip(_BOUNDS, interval, strict=True)}
        yield (
            row
            | support
            | {"classes": ", ".join(sorted(own["label"].unique())), "chance": 1 / own["label"].nunique()}
        )


def _title(row: dict[str, Any], contests: list[Contest]) -> str:
    if row["other_dataset"]:
        return other_title(row["other_dataset"], contests)
    return _TITLES[row["condition"]].format(row["snr_db"])


def _conditions(rows: pd.DataFrame) -> list[str]:
    """Clean first, then ever more noise, then the rest."""
    place = rows["condition"].map({name: place for place, name in enumerate([*_TITLES, "other"])})
    return list(
        rows.assign(place=place).sort_values(["place", "snr_db"], ascending=[True, False])["title"].unique()
    )


def _chances(rows: pd.DataFrame) -> pd.Series:
    """What picking a class at random gets. Another corpus shares fewer classes, so it is easier."""
    return rows.groupby("title")["chance"].min()[_conditions(rows)]


def _table(contest: Contest, rows: pd.DataFrame) -> Table:
    systems = list(rows["system"].unique())
    texts = [score_text(Interval(*row)) for row in rows[[f"accuracy{bound}" for bound in _BOUNDS]].to_numpy()]
    shown = rows.assign(text=texts).pivot(index="system", columns="title", values="text")
    shown = shown.loc[systems, _conditions(rows)].fillna("").rename(lambda system: marked(contest, system))
    shown.loc["(guessing)"] = _chances(rows).map(percent)
    others = rows[rows["other_dataset"] != ""].drop_duplicates("title")
    notes = [
        f"{title}: the classes {listed(classes.split(', '), 12)}."
        for title, classes in others[["title", "classes"]].to_numpy()
    ]
    return Table(
        item_name("robustness", contest),
        f"Accuracy in %, with 95% intervals, of models trained on {contest_title(contest)}.",
        stacked([contest], lambda _: rows.drop(columns="title")),
        shown.T.rename_axis(index="Audio", columns=None).reset_index(),
        ["Only the cells of the first round are measured.", *notes, *caveats(contest, systems)],
    )


def _plot(contest: Contest, rows: pd.DataFrame, looks: Looks) -> Plot:
    def draw() -> Figure:
        conditions = _conditions(rows)
        figure = Figure(figsize=(WIDTH, 1.4 + 0.36 * len(conditions)))
        lines: dict[str, Artist] = {}
        axes = figure.subplots()
        for number, (system, look) in enumerate(looks.items()):
            own = rows[rows["system"] == system]
            places = own["title"].map(conditions.index) + 0.7 * ((number + 0.5) / len(looks) - 0.5)
            own = own.assign(place=places).sort_values("place")
            value, low, high = (100 * own[f"accuracy{bound}"] for bound in _BOUNDS)
            axes.hlines(own["place"], low, high, look["color"], linewidth=0.8)
            axes.plot(value, own["place"], color=look["color"], marker=look["marker"], linestyle="")
            # Only levels of noise lie on one scale.
            scale = own["condition"].isin(["clean", "noise"])
            (lines[marked(contest, system)],) = axes.plot(value[scale], own["place"][scale], **look)
        middles = np.arange(len(conditions))
        lines["guessing"] = axes.vlines(100 * _chances(rows), middles - 0.45, middles + 0.45, GREY, "dotted")
        axes.set_yticks(middles, conditions)
        axes.set(xlabel="accuracy (%)", xlim=(0, 101), ylim=(len(conditions) - 0.5, -0.5))
        axes.set_title(f"Trained on {contest_title(contest)}")
        axes.grid(axis="x")
        legend_below(figure, lines)
        return figure

    caption = f"Accuracy, with 95% intervals, of models trained on {contest_title(contest)}."
    return Plot(item_name("robustness", contest), caption, draw)
