"""Labels for a corpus that has none: k-means clusters of descriptors, as in the dual-stream paper.

They are made from what a model hears, so a high score on them says nothing of emotion. The clusters are
fitted once, on clips that then leave the corpus: a label means the same in every fold, and no clip that is
trained or tested on has a say in it. This module is loaded by name, so that the descriptors enter the
fingerprints of clustered corpora alone.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from emolet.corpora.listing import shuffle_key
from emolet.descriptors.summary import FEATURES, describe_clip
from emolet.errors import InputError
from emolet.progress_bar import progress_bar

FEWEST_FITTED_A_CLUSTER = 10
STARTS = 10
# In standard deviations. Without a limit, one odd clip would get a cluster of its own.
LIMIT = 3
# Those that the paper names. Each weighs the same, however many descriptors it has.
FAMILIES = ("mfcc", "pitch", "formant", "spectral")


def label_by_clusters(
    clips: pd.DataFrame, prepared: Callable[[int], np.ndarray], rate: int, clusters: int, share: float
) -> pd.DataFrame:
    """The clips that were not fitted on, from `cluster_1`, the largest. `prepared` takes a clip's index."""
    fitted = _choose_fitted(clips["original"], clusters, share)
    progress = progress_bar("Describing", clips.index)
    described = np.array([describe_clip(prepared(index), rate, 1)[:, 0] for index in progress], np.float64)
    families = list(FEATURES.values())
    weights = np.array([families.count(family) ** -0.5 if family in FAMILIES else 0 for family in families])
    points = StandardScaler().fit(described[fitted]).transform(described).clip(-LIMIT, LIMIT) * weights

    means = KMeans(clusters, n_init=STARTS, random_state=0).fit(points[fitted])
    by_size = np.argsort(-np.bincount(means.labels_, minlength=clusters), kind="stable")
    numbers = np.argsort(by_size)[means.predict(points[~fitted])] + 1
    return clips[~fitted].assign(label=[f"cluster_{number}" for number in numbers])


def _choose_fitted(duplicates: pd.Series, clusters: int, share: float) -> np.ndarray:
    """Whole sets of duplicates, drawn by name, so that no copy of a fitted clip stays behind."""
    names = sorted(duplicates.unique(), key=lambda name: shuffle_key(name, "clusters"))
    fewest = FEWEST_FITTED_A_CLUSTER * clusters
    if len(names) < 2 * fewest:
        raise InputError(
            f"{clusters} clusters need {2 * fewest:,} different clips, half of them to be fitted on, and the "
            f"corpus has {len(names):,}; lower `clusters`"
        )
    return duplicates.isin(names[: max(fewest, round(share * len(names)))]).to_numpy()
