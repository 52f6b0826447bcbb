"""How far probabilities can be trusted: temperatures, the expected calibration error, and coverage.

`tested` is a table of predictions, with seed, clip_id, label, predicted and p_<class>.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.estimates import estimate

BINS = 15
MIN_CONFIDENCES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_TEMPERATURES = (0.1, 10.0)
# Jeffreys' prior. Without it, a small set without a mistake would make every answer certain.
_IMAGINED_MISTAKES = 0.5


def rival_temperature(logits: np.ndarray, targets: np.ndarray) -> float:
    """The divisor of `logits[B, classes]`, from 1/10 to 10, under which `targets[B]` are likeliest.

    Half an imagined mistake is shared among the clips, and goes to each one's likeliest other class. Spread
    over all classes, it would count mistakes that the model never makes, and so lower every confidence.
    """
    from scipy.optimize import minimize_scalar

    logits, rows = logits.astype(float), np.arange(len(targets))
    rivals = np.where(np.arange(logits.shape[1]) == targets[:, None], -np.inf, logits).argmax(1)
    share = _IMAGINED_MISTAKES / (len(targets) + 2 * _IMAGINED_MISTAKES)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(logits / np.exp(log_temperature), 1)
        return -((1 - share) * logs[rows, targets] + share * logs[rows, rivals]).mean()

    return float(np.exp(minimize_scalar(loss, bounds=np.log(_TEMPERATURES)).x))


def correction(tested: pd.DataFrame) -> float:
    """The further temperature that these predictions ask for: above 1 if they were too confident."""
    return _temperature(_logits(tested), label_columns(tested))


def _temperature(logits: np.ndarray, targets: np.ndarray) -> float:
    known = targets >= 0
    return rival_temperature(logits[known], targets[known]) if known.any() else 1.0


def corrected_by_other_folds(tested: pd.DataFrame) -> pd.DataFrame | None:
    """Each cell's predictions under the `correction` of all other clips. None if a cell tested them all."""
    logits, targets = _logits(tested), label_columns(tested)
    seeds, clips = tested["seed"].to_numpy(), pd.factorize(tested["clip_id"])[0]
    corrected = np.empty_like(logits)
    for seed in np.unique(seeds):
        others = ~np.isin(clips, clips[seeds == seed])
        if not others.any():
            return None
        temperature = _temperature(logits[others], targets[others])
        corrected[seeds == seed] = softmax(logits[seeds == seed] / temperature, 1)
    return tested.assign(**dict(zip(probabilities(tested), corrected.T, strict=True)))


def calibration_scores(tested: pd.DataFrame) -> dict[str, Any]:
    """The accuracy, the mean confidence, and the expected calibration error (Guo et al., 2017)."""
    confidence, right = confidences(tested), (tested["label"] == tested["predicted"]).to_numpy(bool)
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return {
        "clips": tested["clip_id"].nunique(),
        "accuracy": right.mean(),
        "confidence": confidence.mean(),
        "ece": np.abs(np.bincount(bins, confidence - right)).sum() / len(right),
    }


def coverage_rows(manifest: pd.DataFrame, tested: pd.DataFrame, intervals: bool = True) -> pd.DataFrame:
    """For each minimum confidence, the share of predictions that reach it, and their accuracy."""
    confidence, rows = confidences(tested), []
    tested = tested[["seed", "clip_id", "label", "predicted"]]
    for least in MIN_CONFIDENCES:
        kept = tested[confidence >= least]
        accuracy = Interval((kept["label"] == kept["predicted"]).astype(float).mean())
        if intervals and len(kept):
            accuracy = estimate(manifest, kept).accuracy
        share = {"coverage": len(kept) / len(tested), "clips": kept["clip_id"].nunique()}
        rows.append({"min_confidence": least, **share, **accuracy.columns("accuracy")})
    return pd.DataFrame(rows)


def probabilities(tested: pd.DataFrame) -> pd.DataFrame:
    """The columns p_<class>. That of a class which a cell's training set lacked is NaN."""
    return tested.filter(regex="^p_").astype(float)


def confidences(tested: pd.DataFrame) -> np.ndarray:
    """The probability of each predicted class."""
    return probabilities(tested).max(axis=1).to_numpy()


def label_columns(tested: pd.DataFrame) -> np.ndarray:
    """The place of each row's label among the `probabilities`, or -1 if its model lacks that class."""
    table = probabilities(tested)
    places = table.columns.get_indexer("p_" + tested["label"])
    return np.where(np.isnan(table.to_numpy()[np.arange(len(places)), places]), -1, places)


def _logits(tested: pd.DataFrame) -> np.ndarray:
    return np.log(probabilities(tested).fillna(0).to_numpy().clip(np.finfo(np.float32).tiny))
