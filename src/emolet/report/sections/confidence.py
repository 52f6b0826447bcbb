"""Calibration, and accuracy against coverage."""

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.selection import by_validation, featured, rivals
from emolet.evaluation.summaries import OTHER_FOLDS, VALIDATION, calibration_rows, system_coverage_rows
from emolet.report.caveats import caveats
from emolet.report.confidence_tables import ECE_NOTE, shown_calibration, shown_coverage
from emolet.report.figures.style import legend_below
from emolet.report.figures.systems import Styles, styles_of
from emolet.report.section import Item, Plot, Section, section_each
from emolet.report.table import Table
from emolet.report.wording import item_name, marked

_TEXT = (
    "A prediction's confidence is the probability of its class. A system is calibrated if, of its "
    "predictions with a confidence of 0.8, 80% are right. Leaving out the least confident ones, as "
    "emolet predict --min-confidence does, gives up coverage for accuracy."
)
_FITTED_ON = {VALIDATION: "the validation set", OTHER_FOLDS: "the other folds"}
_FOLDS_NOTE = (
    "A cell is calibrated on its validation set, and a final model on the predictions of all folds. To judge "
    "that, each fold is here calibrated on the predictions of the other folds alone."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """Two tables and a plot for each comparison that has systems in Table 3."""
    items: dict[Comparison, list[Item]] = {}
    for comparison, shown in featured(comparisons).items():
        if styles := styles_of(comparison, shown):
            items[comparison] = [*_coverage(comparison, styles), _calibration(comparison, list(styles))]
    return section_each("", _TEXT, items)


def _calibration(comparison: Comparison, systems: list[str]) -> Table:
    rows = calibration_rows(comparison)
    own = rows[rows["system"].isin(systems)]
    names = {
        "System": [marked(comparison, system) for system in own["system"]],
        "Calibrated on": own["calibration"].map(_FITTED_ON),
    }
    notes = [ECE_NOTE, *([_FOLDS_NOTE] if OTHER_FOLDS in set(own["calibration"]) else [])]
    return Table(
        item_name("calibration", comparison),
        f"Calibration on {comparison.title}, in %.",
        comparison.with_identity(rows),
        pd.DataFrame(names | shown_calibration(own)),
        notes + caveats(comparison, systems),
    )


def _coverage(comparison: Comparison, styles: Styles) -> list[Item]:
    best = by_validation(comparison, list(styles))[0]
    rows = system_coverage_rows(comparison, styles)
    own = rows[rows["system"] == best]
    name, against = item_name("coverage", comparison), f"against coverage on {comparison.title}, in %"
    notes = [f"Calibrated on {_FITTED_ON[own['calibration'].iloc[0]]}."]
    if len(styles) > 1:
        among = " among unadapted systems" if rivals(comparison, list(styles)) != list(styles) else ""
        notes.append(
            f"{comparison.name(best)} has the best validation accuracy{among}. The CSV file has every system."
        )
    caption = f"Accuracy of {marked(comparison, best)} {against}, with 95% intervals."
    return [
        Plot(name, f"Accuracy {against}.", lambda: _figure(comparison, rows, styles)),
        Table(
            name,
            caption,
            comparison.with_identity(rows),
            shown_coverage(own),
            notes + caveats(comparison, [best]),
        ),
    ]


def _figure(comparison: Comparison, rows: pd.DataFrame, styles: Styles) -> Figure:
    figure = Figure()
    axes, lines = figure.subplots(), []
    for system, style in styles.items():
        own = rows[rows["system"] == system]
        lines += axes.plot(100 * own["coverage"], 100 * own["accuracy"], clip_on=False, **style)
    axes.set(xlabel="coverage: clips that keep their prediction (%)", ylabel="their accuracy (%)")
    axes.set(xlim=(0, 100), ylim=(None, 100))
    axes.grid()
    legend_below(figure, dict(zip((marked(comparison, one) for one in styles), lines, strict=True)))
    return figure
