"""Accuracy, macro F1 and unweighted average recall (UAR), from counts that add up over clips."""

import numpy as np
from numpy.typing import ArrayLike

METRICS = ("accuracy", "macro_f1", "uar")


def scores(labels: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The three metrics as fractions, for class indices or class names."""
    codes = class_codes(labels, predicted)
    counts = class_counts(codes, clusters=np.zeros(codes.shape[1], dtype=int))
    return dict(zip(METRICS, scores_of_counts(counts[0, 0]).tolist(), strict=True))


def class_codes(labels: ArrayLike, *predictions: ArrayLike) -> np.ndarray:
    """Classes numbered from 0, as [1 + systems, clips]: the labels, then each system's predictions."""
    rows = [np.asarray(row) for row in (labels, *predictions)]
    if rows[0].ndim != 1 or not rows[0].size or any(row.shape != rows[0].shape for row in rows):
        shapes = " and ".join(str(row.shape) for row in rows)
        raise ValueError(f"Labels and predictions must be flat, of one length and not empty: got {shapes}.")
    return np.unique(np.concatenate(rows), return_inverse=True)[1].reshape(len(rows), -1)


def class_counts(codes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Hits, labels and predictions of each class, as [clusters, systems, 3, classes]."""
    classes, count = codes.max() + 1, clusters.max() + 1

    def tally(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(clusters * classes + values, weights, count * classes).reshape(count, classes)

    labels = codes[0]
    by_system = [[tally(labels, row == labels), tally(labels), tally(row)] for row in codes[1:]]
    return np.moveaxis(np.array(by_system, dtype=float), 2, 0)


def scores_of_counts(counts: np.ndarray) -> np.ndarray:
    """The metrics as [..., 3], in the order of METRICS, from counts [..., 3, classes].

    As in scikit-learn, UAR averages over the classes that are labelled, and macro F1 over those that
    are labelled or predicted.
    """
    hits, labelled, predicted = np.moveaxis(counts, -2, 0)

    def mean_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
        return (numerator / np.maximum(denominator, 1)).sum(-1) / (denominator > 0).sum(-1)

    accuracy = hits.sum(-1) / labelled.sum(-1)
    return np.stack([accuracy, mean_ratio(2 * hits, labelled + predicted), mean_ratio(hits, labelled)], -1)
