"""Figures 2 to 6 of the dual-stream paper: one clip of each dataset, as the descriptors see it."""

from functools import partial

import pandas as pd

from emolet.evaluation.comparisons import Contest
from emolet.report.figures import anatomy
from emolet.report.section import Plot, Section
from emolet.report.wording import clip_credit, dataset_title

_FIGURES = (
    (
        "figure2_wavelets",
        anatomy.wavelet_figure,
        "The signal and the bands of its five-level wavelet transform, each scaled to its own peak.",
    ),
    (
        "figure3_spectrogram",
        anatomy.spectrogram_figure,
        "A coarse spectrogram, under the first three formants of the voiced frames.",
    ),
    ("figure4_formants", anatomy.formant_figure, "The first three formants of the voiced frames."),
    ("figure5_pitch", anatomy.pitch_figure, "The pitch contour. Its gaps are unvoiced."),
    (
        "figure6_activity",
        anatomy.activity_figure,
        "Voice activity. Speech is above the threshold, or a little below it with many zero crossings. "
        "Voiced frames have a pitch, and removed ones are the silence that no feature sees.",
    ),
)


def sections(contests: list[Contest]) -> list[Section]:
    """One section a dataset: the descriptors of a clip depend on neither system nor protocol."""
    found: dict[str, Section] = {}
    for contest in contests:
        for system in contest.systems:
            if contest.dataset not in found and len(rows := contest.attached("anatomy", system)):
                found[contest.dataset] = _section(contest, rows.iloc[0])
    return list(found.values())


def _section(contest: Contest, clip: pd.Series) -> Section:
    dataset, credit = dataset_title(contest), clip_credit(contest)
    title = f"{dataset}: clip {clip['clip_id']}, {clip['label']}"
    plots = [
        Plot(
            f"dual_stream_{name}_{contest.dataset}", f"{title}. {caption}{credit}", partial(draw, clip, title)
        )
        for name, draw, caption in _FIGURES
    ]
    text = "What the descriptors measure in a training clip of median length, before they are summed up."
    return Section(f"Descriptors of a clip of {dataset}", text, plots)
