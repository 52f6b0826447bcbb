"""Scores by class, and the confusion matrix that they come from."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def confusion(labels: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Counts, with a row a true class and a column a predicted one. Both list all classes, by name."""
    codes, classes = pd.factorize(np.concatenate([np.asarray(labels), np.asarray(predicted)]), sort=True)
    true, guessed = codes.reshape(2, -1)
    counts = np.bincount(true * len(classes) + guessed, minlength=len(classes) ** 2)
    return pd.DataFrame(counts.reshape(len(classes), len(classes)), index=classes, columns=classes)


def class_scores(counts: pd.DataFrame) -> pd.DataFrame:
    """Precision, recall, F1 and the number of predictions for each class. As in scikit-learn, 0/0 is 0."""
    hits, labelled, predicted = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    return pd.DataFrame(
        {
            "precision": hits / predicted.clip(lower=1),
            "recall": hits / labelled.clip(lower=1),
            "f1": 2 * hits / (labelled + predicted).clip(lower=1),
            "support": labelled,
        }
    )


def cohen_kappa(counts: pd.DataFrame) -> float:
    """Agreement beyond chance; NaN if there is one class only."""
    shares = counts.to_numpy() / counts.to_numpy().sum()
    chance = shares.sum(0) @ shares.sum(1)
    return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else np.nan
