"""Table 2 and Figure 7 of the dual-stream paper, for any system with generated examples."""

from functools import partial

import numpy as np
import pandas as pd

from emolet.evaluation.comparisons import Contest
from emolet.report.figures.histograms import histogram_figure
from emolet.report.papers.dual_stream_scores import is_papers
from emolet.report.papers.reported import reported
from emolet.report.section import Plot, Table
from emolet.report.wording import caveats, contest_title, item_name, percent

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


def gan_items(contest: Contest, drawn: bool) -> list[Table | Plot]:
    """Systems with the same front-end and `gan` settings share their examples: the first stands for all."""
    firsts: dict[str, str] = {}
    for system in filter(contest.finished, contest.systems):
        settings = contest.settings(system)
        firsts.setdefault(str([settings["frontend"] | {"without": []}, settings["gan"]]), system)
    attached = {system: contest.attached("gan", system) for system in firsts.values()}
    made = {name: rows for name, rows in attached.items() if len(rows) and "generated" in set(rows["source"])}
    if not made:
        return []
    system = min(made, key=lambda name: (made[name]["method"].iloc[0] != "gan", name != "dual_stream"))
    # Bins differ from seed to seed, so the features are those of one.
    seed = made[system].query("source == 'generated'")["seed"].min()
    features = made[system].query("level == 'feature'")
    features = features[features["seed"] == seed]
    titles = _titles(list(features["name"].unique()))
    what = f"the training part of {system} on {contest_title(contest)}, seed {seed}"
    items: list[Table | Plot] = [
        _feature_table(contest, features, titles, what),
        _distance_table(contest, made),
    ]
    if drawn:
        rows = {title: features[features["name"] == name] for name, title in titles.items()}
        name = item_name("dual_stream_figure7_histograms", contest)
        caption = f"Figure 7. Each clip's mean of some features, in {what}, for the same mix of classes."
        items.append(Plot(name, caption, partial(histogram_figure, rows, contest_title(contest))))
    return items


def _titles(names: list[str]) -> dict[str, str]:
    """The paper's features, or else some from all over the range."""
    if set(_DESCRIPTORS) <= set(names):
        return _DESCRIPTORS
    places = np.linspace(0, len(names) - 1, len(_DESCRIPTORS)).round().astype(int)
    return {names[place]: names[place] for place in places}


def _feature_table(contest: Contest, features: pd.DataFrame, titles: dict[str, str], what: str) -> Table:
    rows = pd.DataFrame({**contest.identity, **features[["seed", "name", "source", "clips", *_STATISTICS]]})
    notes = [
        "Of each clip's mean over time, with real clips weighted to the generated ones' mix of classes. "
        "Generated values stay within the real range frame by frame, so their means may leave it."
    ]
    if is_papers(contest) and titles == _DESCRIPTORS:
        claimed = reported("dual_stream_table2").set_index(["name", "source"]).add_prefix("reported_")
        rows = rows.join(claimed, on=["name", "source"])
        notes.append("The paper gives pitch in Hz, and no unit for MFCC and energy.")
    chosen = pd.concat([rows[rows["name"] == name] for name in titles])
    shown = {"Feature": chosen["name"].map(titles), "Clips": chosen["source"]}
    shown["Number"] = chosen["clips"].map("{:,.0f}".format)
    for column in chosen.columns.intersection([*_STATISTICS, "reported_mean", "reported_std"]):
        texts = chosen[column].map("{:.4g}".format, na_action="ignore")
        shown[column.replace("_", " ").capitalize()] = texts.fillna("")
    caption = f"Table 2. Real and generated clips in {what}."
    name = item_name("dual_stream_table2", contest)
    return Table(name, caption, rows, pd.DataFrame(shown), notes + caveats(contest))


def _distance_table(contest: Contest, made: dict[str, pd.DataFrame]) -> Table:
    columns = ["system", "method", "seed", "name", "source", "clips", *_DISTANCES, "copies"]
    rows = pd.concat(own.assign(system=system) for system, own in made.items())
    rows = rows.query("level == 'class'")[columns].rename(columns={"name": "label"}).replace(np.inf, np.nan)
    means = (
        rows.groupby(["system", "method", "source"], sort=False)[[*_DISTANCES, "copies"]].mean().reset_index()
    )
    shown = {
        "System": means["system"],
        "Clips": means["method"].where(means["source"] == "generated", "real"),
        **{
            title: means[name].map("{:.2f}".format, na_action="ignore").fillna("")
            for name, title in _DISTANCES.items()
        },
        "Copies (%)": means["copies"].map(percent),
    }
    notes = [
        "Distances are within a class, in standard deviations, averaged over classes and seeds. Diversity "
        "is the mean distance between two clips: it falls if the GAN collapses, as does the distance to the "
        "nearest of a clip's kind. The distance to the nearest real clip falls if the GAN copies.",
        "A copy is nearer to a real clip than a quarter of the usual distance between real neighbours.",
    ]
    return Table(
        item_name("dual_stream_table2_distances", contest),
        f"Table 2, continued. Collapse and copying on {contest_title(contest)}.",
        pd.DataFrame({**contest.identity, **rows.reset_index(drop=True)}),
        pd.DataFrame(shown),
        notes + caveats(contest),
    )
