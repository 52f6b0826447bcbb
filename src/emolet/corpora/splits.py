"""Cutting a corpus into training, validation and test sets.

Splits move whole *units*: groups under `speaker` and `loso`, and sets of duplicates under `random`. They
depend only on the manifest's ids, labels and duplicates, and on the seed; never on the order of its rows.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from emolet.atomic import atomic_path
from emolet.config.cross_corpus import CROSS_CORPUS, SINGLE_CORPUS
from emolet.config.settings import unknown
from emolet.config.study import PROTOCOLS, SPEAKER_PROTOCOLS
from emolet.corpora import MANIFEST_FILE, SPLIT_FILE
from emolet.corpora.duplicates import parted_duplicates
from emolet.corpora.folds import check_folds, refuse_unknown_speakers
from emolet.corpora.recording import some
from emolet.corpora.vocabulary import class_key
from emolet.errors import InputError

VALIDATION_SHARE = 0.1
# With fewer groups, holding one out would cost a final model a third of its training or more.
FEWEST_GROUPS_TO_SPARE_ONE = 4

# Separate streams of random numbers.
_FOLDS, _VALIDATION, _RARE = 0, 1, 2


def write_split(
    clips: Path,
    protocol: str,
    folds: int,
    seed: int,
    folder: Path,
    dataset: str = "",
    rare_labels: Mapping[str, float] | None = None,
) -> None:
    """Split the manifest in the folder `clips`. The protocol `final` gives the split of a final model.

    In a pool, `dataset` is the one that the protocol sets apart.
    """
    manifest = pd.read_parquet(clips / MANIFEST_FILE)
    try:
        if "dataset" in manifest:
            split = make_pool_split(manifest, protocol, dataset, seed)
        elif protocol == "final":
            split = make_final_split(manifest, seed)
        else:
            split = make_split(manifest, protocol, folds, seed)
        if rare_labels:
            split = with_rare_labels(split, manifest, rare_labels, seed)
    except InputError as error:
        raise InputError(f"dataset {clips.parent.name}: {error}") from None
    with atomic_path(folder / SPLIT_FILE) as partial:
        split.to_parquet(partial, index=False)


def make_split(manifest: pd.DataFrame, protocol: str, folds: int, seed: int) -> pd.DataFrame:
    """The `part` of each clip. Seed s tests on fold s mod `folds`, and each repeat has new folds."""
    if protocol == CROSS_CORPUS:
        raise InputError(f"the `{CROSS_CORPUS}` protocol splits a pool of datasets, not one")
    if protocol not in PROTOCOLS:
        raise InputError(unknown("protocol", protocol, PROTOCOLS))
    clips = _complete(manifest)
    if protocol == "official":
        return _official_split(clips, seed)

    if protocol in SPEAKER_PROTOCOLS and (clips["group"] == "").any():
        refuse_unknown_speakers(protocol, has_test_set=bool((clips["part"] == "test").any()))
    units = clips["group" if protocol in SPEAKER_PROTOCOLS else "original"]
    check_folds(units.nunique(), protocol, folds)
    repeat, fold = divmod(seed, folds)
    if protocol == "loso":
        fold_of_clip = pd.Series(pd.factorize(units, sort=True)[0])
    elif protocol == "speaker" and repeat == 0 and set(clips["fold"]) == set(range(folds)):
        fold_of_clip = clips["fold"]
    else:
        order = _shuffle(_class_counts(clips, units), np.random.default_rng([_FOLDS, repeat])).index
        fold_of_clip = units.map(pd.Series(np.arange(len(order)) % folds, index=order))
    return _with_validation(clips, fold_of_clip == fold, units, seed)


def make_final_split(manifest: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The split for a model to hand over: no test set, and validation by group if one can be spared."""
    clips = _complete(manifest)
    test = pd.Series(False, index=clips.index)
    units = clips["group" if clips["group"].nunique() >= FEWEST_GROUPS_TO_SPARE_ONE else "original"]
    return _with_validation(clips, test, units, seed)


def make_pool_split(manifest: pd.DataFrame, protocol: str, dataset: str, seed: int) -> pd.DataFrame:
    """Whole datasets are the test set. Each of the others holds out validation speakers by itself."""
    if protocol != "final" and dataset not in set(manifest["dataset"]):
        raise InputError(unknown("dataset", dataset, set(manifest["dataset"])))
    parts = []
    for name, clips in manifest.groupby("dataset"):
        if {CROSS_CORPUS: name == dataset, SINGLE_CORPUS: name != dataset}.get(protocol):
            parts.append(clips[["clip_id", "speaker"]].assign(part="test"))
        elif clips["original"].nunique() < 2:
            raise InputError(f"{name} has too few clips of the shared classes to train and validate on")
        else:
            parts.append(make_final_split(clips, seed))
    return pd.concat(parts).sort_values("clip_id", ignore_index=True)


def with_rare_labels(
    split: pd.DataFrame, manifest: pd.DataFrame, shares: Mapping[str, float], seed: int
) -> pd.DataFrame:
    """Training and validation keep a share of these classes, and at least one clip. The rest is `unused`."""
    labels = split["clip_id"].map(manifest.set_index("clip_id")["label"])
    known = {class_key(label): label for label in labels.unique()}
    if strangers := [name for name in shares if class_key(name) not in known]:
        raise InputError(f"rare_labels: {unknown('label', strangers[0], known.values())}")
    share = labels.map({known[class_key(name)]: one for name, one in shares.items()}).fillna(1)
    draws = pd.Series(np.random.default_rng([_RARE, seed]).random(len(split)), index=split.index)
    alike = draws.groupby([split["part"], labels])
    kept = alike.rank() <= (share * alike.transform("size")).round().clip(lower=1)
    return split.assign(part=split["part"].where(kept | (split["part"] == "test"), "unused"))


def _complete(manifest: pd.DataFrame) -> pd.DataFrame:
    """The manifest in a fixed order, with the columns that a hand-made one may lack."""
    defaults = {"group": manifest["speaker"], "original": manifest["clip_id"], "part": "", "fold": -1}
    clips = manifest.assign(**{key: value for key, value in defaults.items() if key not in manifest})
    clips = clips.sort_values("clip_id", ignore_index=True)
    _refuse_parted_duplicates(clips, "speaker", "two speakers")
    return clips


def _refuse_parted_duplicates(clips: pd.DataFrame, column: str, sides: str) -> None:
    if parted := parted_duplicates(clips, column, "clip_id"):
        raise InputError(f"the same recording is listed under {sides}: {some(parted, joint='; ')}")


def _official_split(clips: pd.DataFrame, seed: int) -> pd.DataFrame:
    if not {"train", "test"} <= set(clips["part"]):
        raise InputError(
            "the `official` protocol needs a `split` column, or a corpus's own lists, with both train and "
            "test clips; choose another under `protocols`"
        )
    _refuse_parted_duplicates(clips, "part", "two parts of the given split")
    if (clips["part"] == "validation").any():
        return clips[["clip_id", "speaker", "part"]]
    test = clips["part"] == "test"
    # Validation mirrors the test: it holds out whole groups only if the test has groups of its own.
    trained = set(clips.loc[~test, "group"])
    units = clips[
        "group" if len(trained) > 1 and not set(clips.loc[test, "group"]) <= trained else "original"
    ]
    return _with_validation(clips, test, units, seed)


def _class_counts(clips: pd.DataFrame, units: pd.Series) -> pd.DataFrame:
    return clips.groupby([units, "label"]).size().unstack(fill_value=0)


def _shuffle(counts: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """Each unit's stratum, in random order within strata. Dealing units out in this order stratifies them.

    A unit of one class is in that class's stratum, and all mixed units share another.
    """
    present = counts.to_numpy() > 0
    strata = pd.Series(np.where(present.sum(axis=1) == 1, present.argmax(axis=1), -1), index=counts.index)
    return strata.iloc[rng.permutation(len(strata))].sort_values(kind="stable")


def _with_validation(clips: pd.DataFrame, test: pd.Series, units: pd.Series, seed: int) -> pd.DataFrame:
    counts = _class_counts(clips[~test], units[~test])
    if len(counts) < 2:
        raise InputError("too few speakers or clips are left to hold some out for validation")
    chosen = _choose_validation(
        counts, VALIDATION_SHARE * len(clips), np.random.default_rng([_VALIDATION, seed])
    )
    part = np.select([test, units.isin(chosen)], ["test", "validation"], "train")
    return clips[["clip_id", "speaker"]].assign(part=part)


def _choose_validation(counts: pd.DataFrame, target: float, rng: np.random.Generator) -> list[str]:
    """At least one unit, with about `target` clips in all, that leave every class in training if they can."""
    strata = _shuffle(counts, rng)
    by_stratum = strata.groupby(strata)
    # Interleaved like this, every beginning of the order has the strata in proportion.
    order = ((by_stratum.cumcount() + 0.5) / by_stratum.transform("size")).sort_values(kind="stable").index
    counts = counts.loc[order]

    chosen = []
    left = counts.sum().to_numpy()
    for unit, classes in zip(order, counts.to_numpy(), strict=True):
        brings_nearer = classes.sum() < 2 * target
        if brings_nearer and (classes < left).all():
            chosen.append(unit)
            left = left - classes
            target -= classes.sum()
    if chosen:
        return chosen
    spare = counts[(counts < left).all(axis=1)]
    return [(spare if len(spare) else counts).sum(axis=1).idxmin()]
