"""Trained cells on audio unlike their training: disturbed clips, a telephone line and other corpora."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import estimate
from emolet.evaluation.selection import candidates, featured, ranked
from emolet.report.caveats import caveats
from emolet.report.figures.style import GREY, WIDTH, legend_below
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Item, Passage, Plot, Section, section_each
from emolet.report.table import Score, Table
from emolet.report.wording import NOT_MEASURED, all_named, item_name, listed, marked, percent

_TEXT = (
    "Models are tested as they were trained, on their own test clips with one disturbance each, and on "
    "other corpora. There, they choose among the classes that both corpora have."
)
_NOT_MEASURED = Passage(
    "Not measured", "No system here has the measure “robustness”. Add it to the study's measures."
)
# In the order in which they are shown.
_TITLES = {
    "clean": "clean",
    "noise": "white noise, {:g} dB SNR",
    "real_noise": "real noise, {:g} dB SNR",
    "silent_pauses": "silent pauses",
    "noisy_pauses": "pauses with room noise",
    "click": "a click",
    "quiet": "30 dB less gain",
    "echo": "simulated room",
    "telephone": "simulated telephone",
}


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table and a plot for each comparison that has the measure `robustness`."""
    shown = featured(comparisons)
    items: dict[Comparison, list[Item]] = {}
    for comparison in comparisons:
        rows = pd.DataFrame(row for system in ranked(comparison) for row in _rows(comparison, system))
        if not len(rows):
            items[comparison] = [_NOT_MEASURED]
            continue
        rows["title"] = [_title(row, comparisons) for row in rows.to_dict("records")]
        measured = list(rows["system"].unique())
        main = {*shown.get(comparison, []), *candidates(comparison)[:1]}
        lacking = [system for system in ranked(comparison) if system in main and system not in measured]
        items[comparison] = [
            _plot(comparison, rows, styles_of(comparison, measured), lacking),
            _table(comparison, rows, lacking),
        ]
    return section_each("Disturbed audio", _TEXT, items)


def _rows(comparison: Comparison, system: str) -> Iterator[dict[str, Any]]:
    tested = comparison.attached("robustness", system)
    if not len(tested):
        return
    keys = ["condition", "snr_db", "other_dataset"]
    for values, own in tested.groupby(keys, sort=False, dropna=False):
        row: dict[str, Any] = {"system": system, **dict(zip(keys, values, strict=True))}
        clips = comparison.manifest
        if row["other_dataset"]:
            clips = own.drop_duplicates("clip_id").set_index("clip_id")
        intervals, support = estimate(clips, own)
        for metric, interval in intervals.items():
            row |= interval.columns(metric)
        classes = sorted(own["label"].unique())
        yield row | support | {"classes": ", ".join(classes), "chance": 1 / len(classes)}


def _title(row: dict[str, Any], comparisons: list[Comparison]) -> str:
    if not row["other_dataset"]:
        return _TITLES[row["condition"]].format(row["snr_db"]).replace("-", "\N{MINUS SIGN}")
    # The other dataset need not be in the study. The demo says what it is in any case.
    titles = {"demo": "Demo (synthetic)"} | {known.dataset: known.dataset_title for known in comparisons}
    return titles.get(row["other_dataset"]) or comparisons[0].dataset_name(row["other_dataset"])


def _conditions(rows: pd.DataFrame) -> list[str]:
    """Clean first, then ever more noise, then the rest."""
    place = rows["condition"].map({name: place for place, name in enumerate([*_TITLES, "other"])})
    ordered = rows.assign(place=place).sort_values(["place", "snr_db"], ascending=[True, False])
    return list(ordered["title"].unique())


def _chances(rows: pd.DataFrame) -> pd.Series:
    """What picking a class at random gets. Another corpus shares fewer classes, so it is easier."""
    return rows.groupby("title")["chance"].min()[_conditions(rows)]


def _table(comparison: Comparison, rows: pd.DataFrame, lacking: list[str]) -> Table:
    systems = ranked(comparison, [*rows["system"].unique(), *lacking])
    scores = {
        (system, title): Score(Interval(*bounds))
        for system, title, *bounds in rows[
            ["system", "title", "accuracy", "accuracy_low", "accuracy_high"]
        ].to_numpy()
    }
    shown = pd.DataFrame(
        [
            [title, *(scores.get((system, title), NOT_MEASURED) for system in systems), percent(chance)]
            for title, chance in _chances(rows).items()
        ],
        columns=["Audio", *(marked(comparison, system) for system in systems), "Guessing"],
    )
    others = rows[rows["other_dataset"] != ""].drop_duplicates("title")
    notes = [
        f"{title}: the classes {listed(classes.split(', '), 12)}."
        for title, classes in others[["title", "classes"]].to_numpy()
    ]
    caption = f"Accuracy in %, with 95% intervals, of models trained on {comparison.training_title}."
    notes = ["Only the cells of the first repeat are measured.", *notes, *caveats(comparison, systems)]
    rows = comparison.with_identity(rows.drop(columns="title"))
    return Table(item_name("robustness", comparison), caption, rows, shown, notes)


def _plot(comparison: Comparison, rows: pd.DataFrame, styles: Styles, lacking: list[str]) -> Plot:
    def draw() -> Figure:
        conditions = _conditions(rows)
        figure = Figure(figsize=(WIDTH, 1.4 + 0.36 * len(conditions)))
        lines: dict[str, Artist] = {}
        axes = figure.subplots()
        for number, (system, style) in enumerate(styles.items()):
            own = rows[rows["system"] == system]
            places = own["title"].map(conditions.index) + 0.7 * ((number + 0.5) / len(styles) - 0.5)
            own = own.assign(place=places).sort_values("place")
            value, low, high = (100 * own[f"accuracy{bound}"] for bound in ("", "_low", "_high"))
            axes.hlines(own["place"], low, high, style["color"], linewidth=0.8)
            axes.plot(value, own["place"], color=style["color"], marker=style["marker"], linestyle="")
            # Only levels of noise lie on one scale.
            scale = own["condition"].isin(["clean", "noise"])
            (lines[marked(comparison, system)],) = axes.plot(value[scale], own["place"][scale], **style)
        middles = np.arange(len(conditions))
        lines["guessing"] = axes.vlines(100 * _chances(rows), middles - 0.45, middles + 0.45, GREY, "dotted")
        axes.set_yticks(middles, conditions)
        axes.set(xlabel="accuracy (%)", xlim=(0, 101), ylim=(len(conditions) - 0.5, -0.5))
        axes.grid(axis="x")
        legend_below(figure, lines)
        return figure

    caption = f"Accuracy, with 95% intervals, of models trained on {comparison.training_title}."
    if lacking:
        caption += f" Not measured: {all_named(comparison, lacking, 10)}."
    return Plot(item_name("robustness", comparison), caption, draw)
