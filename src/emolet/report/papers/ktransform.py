"""The study of the K-transform paper: its Tables 1 and 2, the learned kernels, and the presets."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from emolet.config.builtin.ktransform import COMPARED, HEADS
from emolet.evaluation.bootstrap import verdict
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import estimate
from emolet.evaluation.scattering_grid import CANDIDATE, chosen_cells, grid_cells, summarise
from emolet.report.caveats import corpus_caveats, uncorrected
from emolet.report.figures.kernels import kernel_figure, preset_figure
from emolet.report.papers.reported import reported
from emolet.report.section import Item, Plot, Section
from emolet.report.table import Table
from emolet.report.wording import DAGGER, counted, difference_text, item_name, percent, score_text
from emolet.store.cells import FRONTEND_FILE

_CHOSEN = "on validation"
_REPORTED = "reported by the paper"
_TABLES = {
    1: ("accuracy", "Mean test accuracy"),
    2: ("accuracy_std", "Standard deviation of the test accuracy"),
}
_TEXT = (
    "The K-transform beside fixed Morlet wavelets, SincNet and learnable Morlet wavelets, under the three "
    "scattering heads of its paper. For a seed, all front-ends get the same split and the same initial head."
)


def sections(comparisons: list[Comparison]) -> list[Section]:
    """One section, if the study has any of the paper's systems or its measure `presets`."""
    items: list[Item] = []
    for comparison in comparisons:
        cells = grid_cells(comparison)
        if len(cells):
            rows = _summary(comparison, cells)
            # With one seed and no reported number, Table 2 would be empty.
            spread = rows[["accuracy_std", "reported_accuracy_std"]].notna().any(axis=None)
            items += [_paper_table(comparison, rows, number) for number in _TABLES if number == 1 or spread]
            items.append(_chosen_table(comparison, chosen_cells(cells)))
        items += _kernel_plots(comparison, cells)
    stored = (
        comparison.attached("presets", system) for comparison in comparisons for system in comparison.systems
    )
    if (presets := next(filter(len, stored), None)) is not None:
        caption = (
            "Each preset of the K-transform on the same signal. The last panel is the spectrogram with both "
            "spreads halved, which is sharper but interferes. Negative K is black."
        )
        draw = partial(preset_figure, presets.drop_duplicates("preset"))
        items.append(Plot("ktransform_presets", caption, draw))
    return [Section("The K-transform", _TEXT, items)] if items else []


def _summary(comparison: Comparison, cells: pd.DataFrame) -> pd.DataFrame:
    """Scores at each learning rate and at the chosen ones, beside those that the paper reports."""
    each = summarise(cells.sort_values("learning_rate", kind="stable"), [*CANDIDATE, "learning_rate"])
    chosen = summarise(chosen_cells(cells), CANDIDATE)
    rows = pd.concat([each.assign(rate_chosen=False), chosen.assign(rate_chosen=True)], ignore_index=True)
    for number, (column, _) in _TABLES.items():
        theirs = reported(f"ktransform_table{number}")
        theirs = theirs[theirs["corpus"] == ("" if comparison.pool else comparison.first.reader)]
        theirs[f"reported_{column}"] = theirs.pop(column) / 100
        rows = rows.merge(theirs.drop(columns="corpus"), "left", ["head", "frontend", "learning_rate"])
    return comparison.with_identity(rows)


def _paper_table(comparison: Comparison, rows: pd.DataFrame, number: int) -> Table:
    """The paper's twelve columns are folded into four, with a block of rows a head."""
    column, what = _TABLES[number]
    lines: dict[tuple[str, str, str], dict[str, str]] = {}
    for head in HEADS:
        for row in rows[rows["head"] == head].sort_values("recipe", kind="stable").to_dict("records"):
            rate = _CHOSEN if row["rate_chosen"] else f"{row['learning_rate']:g}"
            lost = f" {DAGGER}{row['diverged']}/{row['seeds'] + row['diverged']}" if row["diverged"] else ""
            line = lines.setdefault((head, row["recipe"], rate), {})
            line[row["frontend"]] = (percent(row[column]) or "none") + lost
            if theirs := percent(row[f"reported_{column}"]):
                line[f"{row['frontend']}, {_REPORTED}"] = theirs
    index = pd.MultiIndex.from_tuples(lines, names=["Head", "Recipe", "Learning rate"])
    shown = pd.DataFrame(lines.values(), index)
    order = [*COMPARED, *(f"{name}, {_REPORTED}" for name in COMPARED)]
    fewest, most = rows["seeds"].min(), rows["seeds"].max()
    counts = f"{fewest} to {counted(most, 'seed')}" if fewest < most else counted(most, "seed")
    notes = [
        f"In the rows '{_CHOSEN}', each seed takes the learning rate with its best validation accuracy.",
        f"An entry rests on {counts}.",
        *_notes(comparison, rows),
    ]
    if (rows["seeds"] < 2).any():
        notes.append("A deviation (Table 2) needs two finished seeds.")
    if rows[f"reported_{column}"].notna().any():
        notes.append("The paper does not state its splits, bands or epochs, so its numbers are only a guide.")
    caption = f"{what} over seeds, in %, on {comparison.title}: Table {number} of the K-transform paper."
    shown = shown[[name for name in order if name in shown]].fillna("").reset_index()
    return Table(item_name(f"ktransform_table{number}", comparison), caption, rows, shown, notes)


def _chosen_table(comparison: Comparison, chosen: pd.DataFrame) -> Table:
    """Whether the K-transform's lead or lag is more than noise."""
    tested = comparison.every_point.predictions.merge(chosen[["system", "seed", *CANDIDATE]])
    rows, shown = [], []
    for (recipe, head, frontend), cells in chosen.groupby(CANDIDATE, sort=False):
        alike = tested[(tested["recipe"] == recipe) & (tested["head"] == head)]
        own, ours = (alike[alike["frontend"] == name] for name in (frontend, "ktransform"))
        score = estimate(comparison.manifest, own).accuracy
        rates = cells.dropna(subset="accuracy")["learning_rate"].value_counts().sort_index()
        row = {"recipe": recipe, "head": head, "frontend": frontend}
        row |= {"learning_rates": ", ".join(f"{rate:g} ({count})" for rate, count in rates.items())}
        texts = [*row.values(), score_text(score), "", ""]
        row |= score.columns("accuracy")
        paired = own.merge(ours[["seed", "clip_id", "predicted"]].rename(columns={"predicted": "other"}))
        if frontend != "ktransform" and len(paired):
            difference = estimate(comparison.manifest, paired).accuracy
            row |= difference.columns("difference")
            row["verdict"] = verdict(difference)
            texts[-2:] = difference_text(difference), row["verdict"]
        rows.append(row)
        shown.append(texts)
    header = ["Recipe", "Head", "Front-end", "Rate (number of seeds)", "Accuracy"]
    header += ["Difference from the K-transform", "Verdict"]
    notes = ["A seed is left out if it diverged at every learning rate."]
    if chosen["seed"].nunique() == 1:
        notes.append(
            "One seed cannot tell a better front-end from a luckier run, so no difference has an interval."
        )
    else:
        notes += uncorrected(sum("verdict" in row for row in rows))
    caption = f"Accuracy in % [95% interval] on {comparison.title}, at rates chosen on validation."
    notes += _notes(comparison, chosen)
    name, data = item_name("ktransform_chosen", comparison), comparison.with_identity(pd.DataFrame(rows))
    return Table(name, caption, data, pd.DataFrame(shown, columns=header), notes)


def _kernel_plots(comparison: Comparison, cells: pd.DataFrame) -> Iterator[Plot]:
    """Of the first seed under STEE, and under the joint head or else any other."""
    systems = ["ktransform"] if comparison.finished("ktransform") else []
    if len(cells):
        ours = chosen_cells(cells).dropna(subset="accuracy").query("frontend == 'ktransform'")
        ours = ours.assign(averaging=ours["head"] != "joint").sort_values(["averaging", "recipe", "seed"])
        systems += ours["system"][:1].tolist()
    for system in systems:
        values = comparison.every_point.stored(FRONTEND_FILE, system)
        if "area" in values:
            seed = values["seed"].min()
            title = f"{system} on {comparison.title}, seed {seed}"
            yield Plot(
                f"{item_name('ktransform_kernels', comparison)}_{system.partition('+')[0]}",
                f"Kernels of {title}, as contours at two deviations. Up to 16 evenly spaced bands are "
                "drawn, and the 4 that end furthest under the limit.",
                partial(kernel_figure, values[values["seed"] == seed], title),
            )


def _notes(comparison: Comparison, rows: pd.DataFrame) -> list[str]:
    notes = corpus_caveats(comparison)
    if comparison.first.reader == "fsdd":
        notes.append("The recipe clean was tuned on the validation set of FSDD's official split.")
    if "diverged" in rows and rows["diverged"].any():
        notes.append(f"{DAGGER} So many of the cells diverged. They are in no score.")
    return notes
