"""GAN diagnostics: Table 2 and Figure 7 of the dual-stream paper, for any system with generated examples."""

from collections.abc import Mapping
from functools import partial
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.report.caveats import caveats
from emolet.report.figures.style import COLOURS, legend_below, panels
from emolet.report.papers.dual_stream.tables import is_papers
from emolet.report.papers.reported import reported
from emolet.report.section import Item, Plot
from emolet.report.table import Table
from emolet.report.wording import formatted, item_name, percent

_DESCRIPTORS = {
    "mfcc_1_mean": "MFCC 1",
    "mfcc_2_mean": "MFCC 2",
    "pitch_mean": "Pitch (semitones above 27.5 Hz)",
    "energy_mean": "Energy (dB)",
    "formant_1_mean": "Formant 1 (Hz)",
    "centroid_mean": "Spectral centroid (Hz)",
}
_STATISTICS = ["mean", "std", "min", "max"]
_DISTANCES = {
    "diversity": "Diversity",
    "nearest_fellow": "Nearest of its kind",
    "nearest_real": "Nearest real",
}
_STYLES: dict[str, dict[str, Any]] = {
    "real": {"color": COLOURS[5], "fill": True},
    "generated": {"color": COLOURS[1], "linewidth": 1.3},
}


def gan_diagnostics(comparison: Comparison, drawn: bool) -> list[Item]:
    """Systems with the same front-end and `gan` settings share their examples: the first stands for all."""
    firsts: dict[str, str] = {}
    for system in filter(comparison.finished, comparison.systems):
        settings = comparison.settings(system)
        firsts.setdefault(str([settings["frontend"] | {"without": []}, settings["gan"]]), system)
    attached = {system: comparison.attached("gan", system) for system in firsts.values()}
    made = {name: rows for name, rows in attached.items() if len(rows) and "generated" in set(rows["source"])}
    if not made:
        return []
    system = min(made, key=lambda name: (made[name]["method"].iloc[0] != "gan", name != "dual_stream"))
    # Bins differ from seed to seed, so the features are those of one.
    seed = made[system].query("source == 'generated'")["seed"].min()
    features = made[system].query("level == 'feature'")
    features = features[features["seed"] == seed]
    titles = _titles(list(features["name"].unique()))
    what = f"the training set of {comparison.name(system)} on {comparison.title}, seed {seed}"
    items: list[Item] = [_feature_table(comparison, features, titles, what)]
    items.append(_distance_table(comparison, made))
    if drawn:
        rows = {title: features[features["name"] == name] for name, title in titles.items()}
        name = item_name("dual_stream_figure7_histograms", comparison)
        caption = f"Figure 7. Each clip's mean of some features, in {what}, for the same mix of classes."
        items.append(Plot(name, caption, partial(_histogram_figure, rows)))
    return items


def _titles(names: list[str]) -> dict[str, str]:
    """The paper's features, or else some from all over the range."""
    if set(_DESCRIPTORS) <= set(names):
        return _DESCRIPTORS
    places = np.linspace(0, len(names) - 1, len(_DESCRIPTORS)).round().astype(int)
    return {names[place]: names[place] for place in places}


def _feature_table(
    comparison: Comparison, features: pd.DataFrame, titles: dict[str, str], what: str
) -> Table:
    columns = ["seed", "name", "source", "clips", *_STATISTICS]
    rows = pd.DataFrame({**comparison.identity, **features[columns]})
    notes = [
        "Of each clip's mean over time, with real clips weighted to the generated ones' mix of classes. "
        "Generated values stay within the real range frame by frame, so their means may leave it."
    ]
    if is_papers(comparison) and titles == _DESCRIPTORS:
        claimed = reported("dual_stream_table2").set_index(["name", "source"]).add_prefix("reported_")
        rows = rows.join(claimed, on=["name", "source"])
        notes.append("The paper gives pitch in Hz, and no unit for MFCC and energy.")
    chosen = pd.concat([rows[rows["name"] == name] for name in titles])
    shown = {"Feature": chosen["name"].map(titles), "Clips": chosen["source"]}
    shown["Number"] = chosen["clips"].map("{:,.0f}".format)
    for column in chosen.columns.intersection([*_STATISTICS, "reported_mean", "reported_std"]):
        shown[column.replace("_", " ").capitalize()] = formatted(chosen[column], ".4g")
    caption = f"Table 2. Real and generated clips in {what}."
    name = item_name("dual_stream_table2", comparison)
    return Table(name, caption, rows, pd.DataFrame(shown), notes + caveats(comparison))


def _distance_table(comparison: Comparison, made: dict[str, pd.DataFrame]) -> Table:
    columns = ["system", "method", "seed", "name", "source", "clips", *_DISTANCES, "copies"]
    rows = pd.concat(own.assign(system=system) for system, own in made.items())
    rows = rows.query("level == 'class'")[columns].rename(columns={"name": "label"}).replace(np.inf, np.nan)
    by_source = rows.groupby(["system", "method", "source"], sort=False, as_index=False)
    means = by_source[[*_DISTANCES, "copies"]].mean()
    shown = {
        "System": means["system"].map(comparison.name),
        "Clips": means["method"].where(means["source"] == "generated", "real"),
        **{title: formatted(means[name], ".2f") for name, title in _DISTANCES.items()},
        "Copies (%)": means["copies"].map(percent),
    }
    notes = [
        "Distances are within a class, in standard deviations, averaged over classes and seeds. Diversity "
        "is the mean distance between two clips: it falls if the GAN collapses, as does the distance to the "
        "nearest of a clip's kind. The distance to the nearest real clip falls if the GAN copies.",
        "A copy is nearer to a real clip than a quarter of the usual distance between real neighbours.",
    ]
    caption = f"Table 2, continued. Collapse and copying on {comparison.title}."
    notes += caveats(comparison)
    rows = pd.DataFrame({**comparison.identity, **rows.reset_index(drop=True)})
    name = item_name("dual_stream_table2_distances", comparison)
    return Table(name, caption, rows, pd.DataFrame(shown), notes)


def _histogram_figure(features: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each feature, from rows with `source`, and `counts` in equal bins from `low` to `high`."""
    figure, grid = panels(len(features), 3, 1.9)
    handles = {}
    for axes, (name, rows) in zip(grid, features.items(), strict=True):
        for source, counts, low, high in rows[["source", "counts", "low", "high"]].itertuples(index=False):
            edges = np.linspace(low, high, len(counts) + 1)
            handles[source] = axes.stairs(100 * counts / counts.sum(), edges, **_STYLES[source])
        axes.set_xlabel(fill(name, 24))
    figure.supylabel("share of clips (%)")
    legend_below(figure, handles)
    return figure
