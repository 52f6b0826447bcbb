"""Figures 8 to 12 of the dual-stream paper: reward, loss, permutation importance and confusions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.report.figures.style import COLOURS, WIDTH, line_style, panels
from emolet.report.section import Plot
from emolet.report.sections.classes import confusion_plot
from emolet.report.wording import counted, item_name, marked
from emolet.store.cells import HISTORY_FILE

_FEATURES_SHOWN = 25
_ROW_INCHES = 0.18


def paper_plots(comparison: Comparison, main: str) -> Iterator[Plot]:
    """The figures of the system `main`, as far as its histories and measures have their data."""
    title = f"{marked(comparison, main)} on {comparison.title}"
    yield from _training_plots(comparison, comparison.stored(HISTORY_FILE, main), title)
    if len(drops := comparison.attached("importance", main)):
        yield from _importance_plots(comparison, drops, title)
    confusion = confusion_plot(item_name("dual_stream_figure12_confusion", comparison), comparison, [main])
    yield replace(confusion, caption=f"Figure 12. {confusion.caption}")


def _training_plots(comparison: Comparison, history: pd.DataFrame, title: str) -> Iterator[Plot]:
    lines = "Thin lines are cells, and thick ones their mean."
    if "reward" in history:
        curves = {
            "mean over training batches": {"reward": "reward", "train_accuracy": "accuracy"},
            "entropy of the policy (nats)": {"entropy": "entropy"},
        }
        yield Plot(
            item_name("dual_stream_figure8_reward", comparison),
            f"Figure 8. The reward and the entropy of the head policy of {title}.",
            partial(_epoch_figure, history, curves),
            [
                f"{lines} The reward rises as the classifier learns, whether or not the policy helps: the "
                "ablation without RL says if it does. An entropy near the logarithm of the number of heads "
                "(2.08 for eight) means that the policy prefers none."
            ],
        )
    if len(history):
        curves = {"loss": {"train_loss": "training", "validation_loss": "validation"}}
        yield Plot(
            item_name("dual_stream_figure9_loss", comparison),
            f"Figure 9. The loss of {title}.",
            partial(_epoch_figure, history, curves),
            [f"{lines} A recipe's noise and label smoothing raise the training loss alone."],
        )


def _importance_plots(comparison: Comparison, drops: pd.DataFrame, title: str) -> Iterator[Plot]:
    meaning = f"{title}: the accuracy lost when the test clips swap their values."
    features = f"Figure 10. The {_FEATURES_SHOWN} features that matter most to {meaning}"
    families = f"Figure 11. The importance of each family of features to {meaning}"
    notes = [f"Bars are means over {counted(drops['seed'].nunique(), 'cell')}, and dots the cells."]
    of_families = ["Larger families tend to lose more, and a model trained without one may make up for it."]
    figures = {"feature": ("figure10_features", features), "family": ("figure11_families", families)}
    for level, (stem, caption) in figures.items():
        if len(rows := drops[drops["level"] == level]):
            draw = partial(_importance_figure, rows)
            yield Plot(
                item_name(f"dual_stream_{stem}", comparison),
                caption,
                draw,
                notes + (of_families if level == "family" else []),
            )


def _epoch_figure(history: pd.DataFrame, curves: Mapping[str, Mapping[str, str]]) -> Figure:
    """A panel for each key of `curves`, which maps its columns to their labels. Cells differ in `seed`."""
    figure, grid = panels(len(curves), len(curves), 2.5)
    for axes, (panel, columns) in zip(grid, curves.items(), strict=True):
        for number, (column, label) in enumerate(columns.items()):
            cells, style = history.pivot(index="epoch", columns="seed", values=column), line_style(number)
            axes.plot(cells, color=style["color"], linewidth=0.5, alpha=0.35)
            axes.plot(cells.mean(axis=1), label=label, markevery=max(1, len(cells) // 8), **style)
        axes.set(xlabel="epoch", ylabel=panel)
        axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
        if len(columns) > 1:
            axes.legend()
    return figure


def _importance_figure(drops: pd.DataFrame) -> Figure:
    """`drops` has a row for each `name` and `seed`. The largest mean `drop` comes first."""
    cells = 100 * drops.pivot(index="name", columns="seed", values="drop")
    means = cells.mean(axis=1).nlargest(_FEATURES_SHOWN)
    figure = Figure(figsize=(WIDTH, 1 + _ROW_INCHES * len(means)))
    axes, places = figure.subplots(), range(len(means))
    axes.barh(places, means, color=COLOURS[5])
    axes.plot(cells.loc[means.index].to_numpy(), places, ".", color="black", markersize=3)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(places, means.index)
    axes.set(xlabel="accuracy lost when permuted (points)", ylim=(len(means) - 0.4, -0.6))
    axes.grid(axis="x")
    return figure
