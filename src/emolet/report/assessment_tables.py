"""The tables of `emolet evaluate`, from the clips of an `Assessment`."""

from collections.abc import Iterator

import pandas as pd

from emolet.corpora.recording import some
from emolet.errors import InputError
from emolet.evaluation.calibration import calibration_scores, coverage_rows
from emolet.evaluation.classes import class_scores, confusion
from emolet.evaluation.estimates import FEWEST_CLIPS, estimate
from emolet.report.confidence_tables import ECE_NOTE, shown_calibration, shown_coverage
from emolet.report.table import Table
from emolet.report.wording import METRIC_NAMES, counted, formatted, percent, score_texts

_NO_LABEL = "(no speech)"
_MOST_SPEAKERS = 20
_PREDICTION_COLUMNS = [
    *("clip_id", "file", "start", "end", "channel", "speaker", "label", "predicted"),
    *("known_label", "heard_clip", "heard_speaker"),
]


def assessment_tables(clips: pd.DataFrame, title: str) -> list[Table]:
    """Scores are over the clips that got a prediction and have a class of the model. Notes name the rest."""
    manifest = clips.set_index("clip_id")
    scored = clips[clips["known_label"] & clips["predicted"].notna()].assign(seed=0)
    if scored.empty:
        raise InputError(f"there is nothing to score. {' '.join(_left_out(clips))}")
    calibration, coverage = pd.DataFrame([calibration_scores(scored)]), coverage_rows(manifest, scored)
    return [
        _scores(clips, scored, title),
        _classes(scored, title),
        _confusions(clips, title),
        _speakers(scored, title),
        Table(
            "calibration",
            f"Calibration of {title}, in %.",
            calibration,
            pd.DataFrame(shown_calibration(calibration)),
            [ECE_NOTE],
        ),
        Table(
            "coverage",
            f"Accuracy against coverage of {title}, in %, with 95% intervals.",
            coverage,
            shown_coverage(coverage),
            ["`emolet predict --min-confidence` leaves out the predictions below such a minimum."],
        ),
    ]


def prediction_rows(clips: pd.DataFrame) -> pd.DataFrame:
    """Every clip, scored or not."""
    return clips[[*_PREDICTION_COLUMNS, *clips.filter(regex="^p_")]]


def _scores(clips: pd.DataFrame, scored: pd.DataFrame, title: str) -> Table:
    subsets = {
        "not trained on": ~scored["heard_clip"],
        "of new speakers": ~scored["heard_speaker"] & (scored["speaker"] != ""),
        **{f"{part} set": scored["part"] == part for part in ("train", "validation", "test")},
    }
    chosen = {"all": scored} | {name: scored[own] for name, own in subsets.items() if 0 < own.mean() < 1}
    lines = []
    for name, tested in chosen.items():
        intervals, support = estimate(clips.set_index("clip_id"), tested)
        columns = {
            key: value for metric, one in intervals.items() for key, value in one.columns(metric).items()
        }
        lines.append({"subset": name, **columns, **support})
    rows = pd.DataFrame(lines).drop(columns="seeds")
    shown = {
        "Clips": rows["subset"],
        "Number": formatted(rows["clips"], ","),
        **{name[0].upper() + name[1:]: score_texts(rows, metric) for metric, name in METRIC_NAMES.items()},
        "Resampled": [f"{row['units']:,} {row['resampled']}" for row in lines],
    }
    notes = list(_left_out(clips))
    if notes:
        right = (scored["label"] == scored["predicted"]).sum()
        notes.append(f"With those counted as mistakes, the accuracy is {percent(right / len(clips))}%.")
    if absent := sorted(set(scored["predicted"]) - set(scored["label"])):
        notes.append(f"Predicted, but the label of no clip, so with an F1 of 0: {some(absent, 10)}.")
    notes.append("The intervals hold for this one model, and leave out the variation between training runs.")
    if (rows["resampled"] == "clips").any():
        notes.append(
            "Where they resample clips, for want of two speakers, they say nothing of other speakers."
        )
    if rows["rare_class"].any():
        notes.append(
            f"F1 and UAR have no interval: a class has under {FEWEST_CLIPS} clips, or one speaker or group."
        )
    return Table("scores", f"Scores of {title}, in %, with 95% intervals.", rows, pd.DataFrame(shown), notes)


def _left_out(clips: pd.DataFrame) -> Iterator[str]:
    if len(unknown := clips["label"][~clips["known_label"]]):
        labels = [f"{label} ({count:,})" for label, count in unknown.value_counts().items()]
        yield (
            f"Not scored: {counted(len(unknown), 'clip')} with labels that the model lacks: "
            f"{some(labels, 20)}. --merge OLD=NEW counts a label as one of its classes."
        )
    if len(unlabelled := clips["place"][clips["known_label"] & clips["predicted"].isna()]):
        yield (
            f"Not scored: {counted(len(unlabelled), 'clip')} in which the model found no speech: "
            f"{some(unlabelled, 10)}."
        )


def _classes(scored: pd.DataFrame, title: str) -> Table:
    rows = class_scores(confusion(scored["label"], scored["predicted"])).rename_axis("label").reset_index()
    scores = {key.capitalize(): rows[key].map(percent) for key in ("precision", "recall", "f1")}
    shown = pd.DataFrame({"Class": rows["label"], **scores, "Clips": formatted(rows["support"], ",")})
    return Table("classes", f"Scores by class of {title}, in %.", rows, shown)


def _confusions(clips: pd.DataFrame, title: str) -> Table:
    """Of all clips, so that it shows what becomes of labels that the model lacks."""
    classes = list(clips.filter(regex="^p_").columns.str.removeprefix("p_"))
    counts = pd.crosstab(clips["label"], clips["predicted"].fillna(_NO_LABEL))
    counts = counts.reindex(columns=counts.columns.union(classes), fill_value=0)
    rows = counts.reset_index(allow_duplicates=True)
    caption = f"Confusions of {title}, in clips: a row is a label, and a column a predicted class."
    return Table("confusion", caption, rows, rows.astype(str))


def _speakers(scored: pd.DataFrame, title: str) -> Table:
    rows = (
        scored.assign(right=scored["label"] == scored["predicted"])
        .groupby("speaker", as_index=False)
        .agg(clips=("right", "size"), accuracy=("right", "mean"), heard=("heard_speaker", "any"))
        .sort_values(["accuracy", "speaker"])
    )
    hardest = rows[:_MOST_SPEAKERS]
    shown = {
        "Speaker": hardest["speaker"],
        "Clips": formatted(hardest["clips"], ","),
        "Accuracy": hardest["accuracy"].map(percent),
    }
    if hardest["heard"].any():
        shown["Heard in training"] = hardest["heard"].map({True: "yes", False: ""})
    cut = f"The hardest {len(hardest)} of {len(rows):,} speakers. The CSV file has all."
    caption = f"Accuracy by speaker of {title}, in %, the hardest first."
    return Table("speakers", caption, rows, pd.DataFrame(shown), [cut] if len(hardest) < len(rows) else [])
