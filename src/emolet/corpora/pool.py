"""A pool: several datasets under one manifest, over the classes that they share. No audio is copied.

In a pool, the names of clips, speakers and groups begin with their dataset: `emodb/03`.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emolet.atomic import atomic_path, write_json, write_text
from emolet.audio.preprocessing import Preprocessing
from emolet.corpora import CHECK_FILE, CLIPS_FILE, MANIFEST_FILE
from emolet.corpora.clips import Clips
from emolet.corpora.compatibility import refuse_same_corpus, require_same_preprocessing, shared_classes
from emolet.corpora.digests import names_digest
from emolet.corpora.recording import some
from emolet.corpora.vocabulary import common_name

_NAMES = ("clip_id", "speaker", "group", "original")
# So many clips with the same names and as many different lengths are no coincidence.
_FEWEST_NAMESAKES = 10
# Lossy formats pad a clip by up to this.
_PADDING_SECONDS = 0.1


def write_pool(folders: Mapping[str, tuple[Path, Path]], chosen: Sequence[str] | None, folder: Path) -> None:
    """Write the pool's manifest into `folder`. `folders` has the arguments of each dataset's `Clips`."""
    datasets = {name: Clips(audio, labels) for name, (audio, labels) in folders.items()}
    surveyed = {
        name: clips.manifest.merge(Clips(folders[name][0]).manifest[["clip_id", "digest", "frames", "rate"]])
        for name, clips in datasets.items()
    }
    for one, other in combinations(datasets, 2):
        if evidence := _overlap(surveyed[one], surveyed[other]):
            refuse_same_corpus(one, other, evidence)
    steps = {name: clips.preprocessing.model_dump() for name, clips in datasets.items()}
    require_same_preprocessing(steps)
    classes = shared_classes({name: one.manifest["label"].unique() for name, one in datasets.items()}, chosen)

    manifest = pd.concat([_pooled(name, one.manifest) for name, one in datasets.items()], ignore_index=True)
    manifest = manifest[manifest["label"].isin(classes)]
    with atomic_path(folder / MANIFEST_FILE) as partial:
        manifest.to_parquet(partial, index=False)
    shared = _joint([clips.preprocessing for clips in datasets.values()]).model_dump()
    # Of all their clips, by which the report knows whom to credit.
    names = {name: names_digest(clips.manifest["clip_id"]) for name, clips in datasets.items()}
    write_json(folder / CLIPS_FILE, {"preprocessing": shared, "datasets": list(datasets), "names": names})
    counts = pd.crosstab(manifest["dataset"], manifest["label"]).to_string()
    checks = [
        f"{name}\n\n{(own / CHECK_FILE).read_text(encoding='utf-8')}" for name, (_, own) in folders.items()
    ]
    write_text(folder / CHECK_FILE, "\n\n".join([f"Clips of the shared classes:\n{counts}", *checks]))


class JoinedAudio:
    """Mapped files as if they lay end to end. A slice stops at the end of the file in which it starts."""

    def __init__(self, parts: list[np.ndarray]) -> None:
        self.parts, self.starts = parts, np.cumsum([0, *map(len, parts[:-1])])

    def __getitem__(self, span: slice) -> np.ndarray:
        part = np.searchsorted(self.starts, span.start or 0, side="right") - 1
        first = self.starts[part]
        return self.parts[part][(span.start or 0) - first : None if span.stop is None else span.stop - first]


class PooledClips(Clips):
    """The clips of a pool. Its `preprocessing` and `bandwidth` are those of the clips `described`.

    Args:
        audio: the folder of each dataset's audio, in the pool's order.
        pool: the folder that `write_pool` wrote.
    """

    audio: Any

    def __init__(self, audio: Sequence[Path], pool: Path, described: pd.Series) -> None:
        datasets = dict(zip(pooled_names(pool), map(Clips, audio), strict=True))
        self.audio = JoinedAudio([clips.audio for clips in datasets.values()])
        self.manifest = manifest = pd.read_parquet(pool / MANIFEST_FILE)
        manifest["offset"] += manifest["dataset"].map(dict(zip(datasets, self.audio.starts, strict=True)))
        sources = [datasets[name] for name in manifest["dataset"][manifest["clip_id"].isin(described)]]
        self.preprocessing = _joint([clips.preprocessing for clips in sources])
        self.sample_rate = self.preprocessing.sample_rate
        self.bandwidth = float(np.median([clips.bandwidth for clips in sources]))


def open_clips(audio: Sequence[Path], clips: Path, split: pd.DataFrame, part: str) -> Clips:
    """The clips of a dataset, or of a pool as one `part` of `split` describes it."""
    if pooled_names(clips):
        return PooledClips(audio, clips, split["clip_id"][split["part"] == part])
    return Clips(audio[0], clips)


def own_names(manifest: pd.DataFrame, column: str) -> pd.Series:
    """A column of names as the clips' own datasets have them."""
    return manifest[column].str.partition("/")[2] if "dataset" in manifest else manifest[column]


def pooled_names(clips: Path) -> list[str]:
    """The datasets of the pool in the folder `clips`; none if it holds a single dataset."""
    return json.loads((clips / CLIPS_FILE).read_bytes()).get("datasets", [])


def _pooled(name: str, clips: pd.DataFrame) -> pd.DataFrame:
    names = {column: (f"{name}/" + clips[column]).where(clips[column] != "", "") for column in _NAMES}
    return clips.assign(**names, label=clips["label"].map(common_name), dataset=name)


def _joint(steps: list[Preprocessing]) -> Preprocessing:
    """A model puts new audio through a telephone line only if it has heard nothing else."""
    return steps[0].model_copy(update={"telephone": all(one.telephone for one in steps)})


def _overlap(one: pd.DataFrame, other: pd.DataFrame) -> str:
    """What shows that two datasets hold the same recordings, if anything does."""
    if len(same := one["clip_id"][one["digest"].isin(other["digest"])]):
        return f"both hold the same audio: {some(same, 3)}"
    files = [{Path(file).resolve() for file in set(clips["file"])} for clips in (one, other)]
    if common := files[0] & files[1]:
        return f"both take clips from the same files: {some(sorted(map(str, common)), 3)}"
    pairs = one.merge(other, on="clip_id", suffixes=("", "_other"))
    seconds = pairs["frames"] / pairs["rate"]
    alike = (seconds - pairs["frames_other"] / pairs["rate_other"]).abs() < _PADDING_SECONDS
    # Corpora of numbered clips share names, and those of short or fixed-length clips share lengths too.
    if len(pairs) >= _FEWEST_NAMESAKES and alike.mean() > 0.9 and seconds.std() > _PADDING_SECONDS / 2:
        return f"their clips have the same names and lengths: {some(pairs['clip_id'][alike], 3)}"
    return ""
