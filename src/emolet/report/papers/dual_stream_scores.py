"""The dual-stream paper's four scores, measured and reported, as columns of its tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.classes import class_scores, confusion
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.estimates import Estimate
from emolet.report.papers.reported import reported
from emolet.report.wording import percent, score_text

SCORES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
MEANS_NOTE = "Precision, recall and F1 are means over classes. Brackets hold 95% intervals."


def four_scores(tested: pd.DataFrame) -> dict[str, float]:
    """As in all other tables, recall leaves out a class that is predicted but never true."""
    if not len(tested):
        return dict.fromkeys(SCORES, float("nan"))
    by_class = class_scores(confusion(tested["label"], tested["predicted"]))
    return {
        "accuracy": float((tested["label"] == tested["predicted"]).mean()),
        "precision": by_class["precision"].mean(),
        "recall": by_class["recall"][by_class["support"] > 0].mean(),
        "f1": by_class["f1"].mean(),
    }


def score_columns(tested: pd.DataFrame, found: Estimate, claimed: Mapping[str, Any]) -> dict[str, Any]:
    _, low, high = found.intervals["accuracy"]
    return (
        {"seeds": found.support["seeds"], "clips": found.support["clips"], **four_scores(tested)}
        | {"accuracy_low": low, "accuracy_high": high}
        | {f"reported_{name}": claimed.get(name, float("nan")) for name in SCORES}
    )


def score_texts(rows: pd.DataFrame) -> dict[str, Any]:
    """The measured columns of `score_columns`, as text."""
    accuracies = rows[["accuracy", "accuracy_low", "accuracy_high"]].itertuples(index=False)
    texts = {title: rows[name].map(percent) for name, title in SCORES.items()}
    return texts | {"Accuracy": [score_text(Interval(*accuracy)) for accuracy in accuracies]}


def reported_texts(rows: pd.DataFrame) -> dict[str, Any]:
    claimed = rows["reported_accuracy"]
    return {"Reported accuracy": claimed.map(percent)} if claimed.notna().any() else {}


def claims(table: int, key: str) -> dict[Any, dict[Any, Any]]:
    """The rows of one of the paper's tables, by their value under `key`."""
    return {row[key]: row for row in reported(f"dual_stream_table{table}").to_dict("records")}


def is_papers(contest: Contest, reader: str = "ravdess") -> bool:
    """Whether the paper's numbers for a corpus belong beside this contest's."""
    own_labels = contest.identity["clustered"] == (reader != "ravdess")
    return contest.first.reader == reader and own_labels and not contest.identity["simulated"]
