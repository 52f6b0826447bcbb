"""Figures 2 to 6 of the dual-stream paper: the descriptor tracks of one clip of each dataset.

Each figure takes `clip`, the row that the measure `anatomy` stores.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emolet.evaluation.comparisons import Comparison
from emolet.report.figures.style import COLOURS, GREY, MARKERS, WIDTH
from emolet.report.section import Plot, Section
from emolet.report.sections.corpora import clip_credit

_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def sections(comparisons: list[Comparison]) -> list[Section]:
    """One section a dataset: the descriptors of a clip depend on neither system nor protocol."""
    found: dict[str, Section] = {}
    for comparison in comparisons:
        for system in comparison.systems:
            if comparison.dataset not in found and len(rows := comparison.attached("anatomy", system)):
                found[comparison.dataset] = _section(comparison, rows.iloc[0])
    return list(found.values())


def _section(comparison: Comparison, clip: pd.Series) -> Section:
    dataset, credit = comparison.dataset_title, clip_credit(comparison)
    title = f"the clip {clip['clip_id']} ({clip['label']}) of {dataset}"
    plots = []
    for stem, (draw, caption, *notes) in _FIGURES.items():
        name = f"dual_stream_{stem}_{comparison.dataset}"
        plots.append(Plot(name, f"{caption} of {title}.{credit}", partial(draw, clip), notes))
    text = "What the descriptors measure in a clip of median length, before they are summed up."
    return Section("Descriptors of one clip", text, plots, comparison)


def _wavelet_figure(clip: pd.Series) -> Figure:
    """The signal and its bands, one under the other, each scaled to its own peak."""
    figure = Figure(figsize=(WIDTH, 4.4))
    axes = _over_time(figure.subplots(), clip)
    for place, (low, high) in enumerate(zip(clip["lows"], clip["highs"], strict=True)):
        edges = clip["start"] + np.linspace(0, clip["seconds"], len(low) + 1)
        lower, upper = (0.0045 * np.asarray(side, float) - place for side in (low, high))
        colour = COLOURS[0] if place else GREY
        axes.stairs(upper, edges, baseline=lower, fill=True, color=colour)
        axes.axhline(-place, color=colour, linewidth=0.4)
    ranges = zip(clip["bands"][1:], clip["band_edges"], clip["band_edges"][1:], strict=False)
    names = [clip["bands"][0], *(f"{band}\n{low:g} to {high:g} Hz" for band, low, high in ranges)]
    places = -np.arange(len(names))
    axes.set_yticks(places, names)
    axes.set_ylim(places[-1] - 0.55, 0.55)
    peaks = axes.secondary_yaxis("right")
    peaks.set_ticks(places, [f"{peak:.2f}" for peak in clip["peaks"]])
    peaks.set_ylabel("peak amplitude")
    return figure


def _spectrogram_figure(clip: pd.Series) -> Figure:
    figure = Figure(figsize=(WIDTH, 3.0))
    axes = figure.subplots()
    extent = (clip["start"], clip["start"] + clip["seconds"], 0, clip["spectrogram_top"])
    levels = np.stack(clip["spectrogram"])
    image = axes.imshow(levels, "Greys", origin="lower", aspect="auto", extent=extent, interpolation="none")
    _draw_formants(_over_time(axes, clip), clip)
    axes.set_ylim(extent[2:])
    figure.colorbar(image, label="level (dB)", pad=0.02)
    figure.legend(loc="outside lower center", ncols=3, markerscale=2.5)
    return figure


def _formant_figure(clip: pd.Series) -> Figure:
    figure = Figure(figsize=(WIDTH, 2.6))
    axes = _over_time(figure.subplots(), clip)
    _draw_formants(axes, clip)
    axes.set_ylim(0, clip["spectrogram_top"])
    axes.grid(axis="y")
    axes.legend(markerscale=2.5, reverse=True, **_BESIDE)
    return figure


def _pitch_figure(clip: pd.Series) -> Figure:
    figure = Figure(figsize=(WIDTH, 2.4))
    axes = _over_time(figure.subplots(), clip)
    pitch = np.asarray(clip["pitch"], float)
    axes.plot(_frame_times(clip), pitch, marker=".", markersize=2.5)
    axes.set_ylabel("pitch (Hz)")
    axes.grid(axis="y")
    if np.isnan(pitch).all():
        axes.set_yticks([])
        axes.text(0.5, 0.5, "no voiced frame", ha="center", transform=axes.transAxes)
    return figure


def _activity_figure(clip: pd.Series) -> Figure:
    """Energy against its threshold, above a bar for each decision about a frame."""
    figure = Figure(figsize=(WIDTH, 3.0))
    levels, bars = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    times = _frame_times(clip)
    levels.plot(times, clip["energy"], label="energy")
    levels.axhline(clip["threshold"], color=COLOURS[2], linestyle="--", label="threshold")
    levels.set(ylabel="energy (dB)")
    levels.legend(**_BESIDE)
    decisions = {
        "removed": (~np.asarray(clip["kept"]), GREY),
        "voiced": (~np.isnan(np.asarray(clip["pitch"], float)), COLOURS[3]),
        "speech": (np.asarray(clip["active"]), COLOURS[1]),
    }
    for place, (chosen, colour) in enumerate(decisions.values()):
        runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
        spans = clip["start"] + (runs - 0.5) * clip["frame_seconds"]
        bars.broken_barh([(start, end - start) for start, end in spans], (place - 0.35, 0.7), color=colour)
    bars.set_yticks(range(len(decisions)), list(decisions))
    _over_time(bars, clip).set_ylim(-0.6, len(decisions) - 0.4)
    return figure


def _over_time(axes: Axes, clip: pd.Series) -> Axes:
    axes.set(xlabel="time (s)", xlim=(clip["start"], clip["start"] + clip["seconds"]))
    return axes


def _frame_times(clip: pd.Series) -> np.ndarray:
    return clip["start"] + np.arange(len(clip["energy"])) * clip["frame_seconds"]


def _draw_formants(axes: Axes, clip: pd.Series) -> None:
    for number, (track, colour) in enumerate(zip(clip["formants"], (1, 5, 2), strict=True)):
        style: dict[str, Any] = {"color": COLOURS[colour], "markersize": 2.2, "label": f"F{number + 1}"}
        axes.plot(_frame_times(clip), np.asarray(track, float), MARKERS[number], **style)
    axes.set_ylabel("frequency (Hz)")


_FIGURES: dict[str, tuple[Any, ...]] = {
    "figure2_wavelets": (
        _wavelet_figure,
        "The waveform and the five-level wavelet transform",
        "Each band is scaled to its own peak.",
    ),
    "figure3_spectrogram": (_spectrogram_figure, "A coarse spectrogram and the first three formants"),
    "figure4_formants": (_formant_figure, "The first three formants in the voiced frames"),
    "figure5_pitch": (_pitch_figure, "The pitch contour", "Its gaps are unvoiced."),
    "figure6_activity": (
        _activity_figure,
        "Energy and voice activity",
        "Speech is above the threshold, or a little below it with many zero crossings. "
        "Voiced frames have a pitch, and removed ones are the silence that no feature sees.",
    ),
}
