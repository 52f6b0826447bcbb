"""Accuracy for each speaker."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import featured
from emolet.report.caveats import caveats
from emolet.report.figures.style import fitted, legend_below
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import formatted, item_name, marked

_MOST_NAMED_SPEAKERS = 36
_TEXT = "A pooled score can hide speakers for whom a system fails. The hardest speakers come first."


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table and a plot for each comparison that tests several speakers."""
    items: dict[Comparison, list[Item]] = {}
    for comparison, shown in featured(comparisons).items():
        styles = styles_of(comparison, shown)
        if styles and comparison.predictions["speaker"].nunique() > 1:
            items[comparison] = _by_speaker(comparison, styles)
    return section_each("By speaker", _TEXT, items)


def _by_speaker(comparison: Comparison, styles: Styles) -> list[Item]:
    systems = list(styles)
    tested = comparison.predictions.assign(right=lambda rows: rows["label"] == rows["predicted"])
    rows = tested.groupby(["system", "speaker"], as_index=False).agg(
        clips=("clip_id", "nunique"), accuracy=("right", "mean")
    )
    accuracy = rows.pivot(index="speaker", columns="system", values="accuracy")[systems].dropna(how="all")
    accuracy = accuracy.iloc[np.argsort(accuracy.mean(axis=1).to_numpy(), kind="stable")]
    accuracy = accuracy.rename(columns=lambda system: marked(comparison, system))
    hardest = accuracy[:_MOST_NAMED_SPEAKERS]
    clips = rows.groupby("speaker")["clips"].max()
    shown = pd.DataFrame(
        [
            [speaker, f"{clips[speaker]:,}", *formatted(100 * scores, ".0f")]
            for speaker, scores in hardest.iterrows()
        ],
        columns=["Speaker", "Clips", *hardest],
    )
    notes = caveats(comparison, systems)
    if len(hardest) < len(accuracy):
        notes.append(f"The hardest {len(hardest)} of {len(accuracy):,} speakers. The CSV file has all.")
    name, title = item_name("speakers", comparison), comparison.title
    caption = f"Accuracy by speaker on {title}, in %."
    return [
        Plot(name, caption, lambda: _figure(accuracy, styles)),
        Table(name, caption, comparison.with_identity(rows), shown, notes, shaded_from=2),
    ]


def _figure(accuracy: pd.DataFrame, styles: Styles) -> Figure:
    figure = Figure()
    axes, places = figure.subplots(), np.arange(1, len(accuracy) + 1)
    named = len(accuracy) <= _MOST_NAMED_SPEAKERS
    lines = []
    for number, ((_, scores), usual) in enumerate(zip(accuracy.items(), styles.values(), strict=True)):
        # Side by side, so that equal scores do not hide each other.
        shift = 0.6 * ((number + 0.5) / accuracy.shape[1] - 0.5)
        style: dict[str, Any] = usual | {"linestyle": "", "markersize": 4 if named else 1.5}
        lines += axes.plot(places + shift, 100 * scores, clip_on=False, **style)
    if named:
        crowded = len(accuracy) * max(map(len, accuracy.index)) > 60
        axes.set_xticks(places, [fitted(name, 20) for name in accuracy.index], rotation=90 if crowded else 0)
        axes.vlines(places[1:] - 0.5, 0, 100, "#e4e4e4", linewidth=0.8, zorder=0)
    axes.set(xlabel="speaker" if named else "speakers, hardest first", ylabel="accuracy (%)")
    axes.set(ylim=(0, 103), xlim=(0.5, len(accuracy) + 0.5))
    legend_below(figure, dict(zip(accuracy.columns, lines, strict=True)))
    return figure
