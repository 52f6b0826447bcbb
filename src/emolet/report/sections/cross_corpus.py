"""The matrix of training against test corpus."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from emolet.config.cross_corpus import CROSS_CORPUS
from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.cross_corpus import ALL_OTHERS, by_pool, matrix_rows
from emolet.evaluation.estimates import FEWEST_CLIPS
from emolet.evaluation.selection import drawn
from emolet.report.caveats import advantages, dataset_caveats
from emolet.report.figures.style import panels
from emolet.report.section import Item, Plot, Section
from emolet.report.table import Score, Table
from emolet.report.wording import DAGGER, counted, listed, percent

_TEXT = (
    "Each model is tested on a corpus that it never heard, after training on one other corpus or on all the "
    "others together. Corpora differ in their shares of each class, so the score is UAR, the mean recall "
    "over classes. Compare the rows within a column: some corpora are harder than others."
)
_MOST_MATRICES = 6

# By system, training corpus and test corpus.
type _Scores = dict[tuple[str, str, str], Score | str]


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table and a plot for each pool of datasets."""
    pools, items = by_pool(comparisons), []
    for pool in pools:
        items += _matrix(pool, "_".join([CROSS_CORPUS, *(pool[0].pool if len(pools) > 1 else [])]))
    return [Section("Across corpora", _TEXT, items)] if items else []


def _matrix(comparisons: list[Comparison], name: str) -> list[Item]:
    rows, datasets, classes = matrix_rows(comparisons), comparisons[0].pool, list(comparisons[0].classes)
    title = {one: comparisons[0].dataset_name(one) for one in (*datasets, ALL_OTHERS)}
    systems = list(rows["system"].unique())
    names = {system: one.name(system) for one in comparisons for system in one.systems}
    sources = [source for source in (*datasets, ALL_OTHERS) if source in set(rows["trained_on"])]
    scores = {
        (row["system"], row["trained_on"], row["tested_on"]): _score(row) for row in rows.to_dict("records")
    }
    lines = [(system, source) for system in systems for source in sources]
    shown: dict[tuple[str, str], Sequence[Score | str]] = {
        ("", "System"): [names[system] for system, _ in lines],
        ("", "Trained on"): [title[source] for _, source in lines],
    }
    for tested in datasets:
        shown["Tested on", title[tested]] = [
            "" if source == tested else scores.get((system, source, tested), "not run")
            for system, source in lines
        ]
    caption = (
        f"Cross-corpus UAR in %, with 95% intervals, by training and test corpus, over the classes "
        f"{listed(classes, 12)}. Guessing gets {percent(1 / len(classes))}."
    )
    if synthetic := [title[one.dataset] for one in comparisons if one.first.synthetic]:
        caption = f"{caption[:-1]}; synthetic: {listed(list(dict.fromkeys(synthetic)))}."
    table = Table(name, caption, rows, pd.DataFrame(shown), _notes(comparisons, rows))
    chosen = [system for one in comparisons for system in drawn(one, one.systems, _MOST_MATRICES)]
    chosen = list(dict.fromkeys(chosen))[:_MOST_MATRICES]
    plot = Plot(
        name,
        caption,
        lambda: _figure(scores, {one: names[one] for one in chosen}, sources, datasets, classes, title),
    )
    return [plot, table] if chosen else [table]


def _score(row: dict[Any, Any]) -> Score | str:
    if not row["seeds"]:
        return "diverged"
    return Score(Interval(row["uar"], row["uar_low"], row["uar_high"]), dagger=row["diverged"] > 0)


def _notes(comparisons: list[Comparison], rows: pd.DataFrame) -> list[str]:
    scored, notes = rows[rows["seeds"] > 0], []
    if len(scored):
        units = scored.drop_duplicates("tested_on").sort_values("tested_on").to_dict("records")
        resampled = [
            f"{row['units']:,} {row['resampled']} of {comparisons[0].dataset_name(row['tested_on'])}"
            for row in units
        ]
        fewest, most = scored["seeds"].min(), scored["seeds"].max()
        runs = ("" if fewest == most else f"{fewest} to ") + counted(most, "training run")
        resampled += ["the runs"] if most > 1 else []
        notes.append(f"A score rests on {runs}. Intervals resample {listed(resampled, 12)}.")
    remarks = {
        "With one run, the variation between training runs is unknown.": scored["seeds"] == 1,
        "An interval over clips says nothing of other speakers.": scored["resampled"] == "clips",
        f"UAR has no interval if a class has under {FEWEST_CLIPS} test clips or one speaker or group, or if "
        "it is the same in every resample.": scored["uar_low"].isna(),
        f"{DAGGER} Leaves out diverged cells, which the CSV file counts.": scored["diverged"] > 0,
    }
    notes += [remark for remark, applies in remarks.items() if applies.any()]
    notes.append(
        "No interval covers the choice of corpora: on a further corpus, a score can differ far more."
    )
    notes += [note for one in comparisons for note in dataset_caveats(one)]
    notes += [note for one in comparisons for note in advantages(one, one.systems)]
    return list(dict.fromkeys(notes))


def _figure(
    scores: _Scores,
    systems: dict[str, str],
    sources: list[str],
    datasets: list[str],
    classes: list[str],
    title: dict[str, str],
) -> Figure:
    columns = min(len(systems), 2 if len(datasets) <= 3 else 1)
    figure, grid = panels(len(systems), columns, 1 + 0.42 * len(sources))
    for axes, system in zip(grid, systems, strict=True):
        entries = [[scores.get((system, source, tested), "") for tested in datasets] for source in sources]
        image = _draw_matrix(axes, entries, 1 / len(classes))
        slanted = len(datasets) * max(map(len, title.values())) > 90 // columns - 8
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if slanted else {}
        axes.set_xticks(range(len(datasets)), [title[one] for one in datasets], **slant)
        axes.set_yticks(range(len(sources)), [title[one] for one in sources])
        axes.set(title=systems[system], xlabel="tested on", ylabel="trained on")
    figure.colorbar(image, ax=grid, label="UAR (%)", pad=0.02)
    return figure


def _draw_matrix(axes: Axes, entries: list[list[Score | str]], chance: float) -> AxesImage:
    """Colours run from guessing to a perfect score."""
    values = np.array(
        [[one.interval.value if isinstance(one, Score) else np.nan for one in row] for row in entries]
    )
    image = axes.imshow(
        100 * values, "Blues", vmin=100 * chance, vmax=100, aspect="auto", interpolation="none"
    )
    for (row, column), value in np.ndenumerate(values):
        entry = entries[row][column]
        dark = not isnan(value) and value > chance + 0.62 * (1 - chance)
        style: dict[str, Any] = {"ha": "center", "va": "center", "color": "white" if dark else "black"}
        if isinstance(entry, Score):
            axes.text(column, row - 0.14, entry.value, size=9, in_layout=False, **style)
            axes.text(column, row + 0.22, entry.bounds, size=6.5, in_layout=False, **style)
        else:
            axes.text(column, row, entry or "-", size=7, in_layout=False, **style)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image
