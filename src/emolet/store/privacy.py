"""What of a corpus may be published. It is private unless it is shown to be a public one."""

import hashlib
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache, partial
from pathlib import Path

import pandas as pd

from emolet.config.corpus import CorpusSettings
from emolet.config.cross_corpus import POOLED_PROTOCOLS
from emolet.corpora import catalogue
from emolet.corpora.builtin import CORPORA
from emolet.corpora.digests import digest_of, names_digest
from emolet.corpora.listing import list_recordings, local_root
from emolet.store.cell_files import read_table
from emolet.store.cells import CellEntry
from emolet.store.published import Aliases, clips_digest, split_digest

# These hold no speech. Any other attachment may, so a new measure is withheld until it is listed here.
_WITHOUT_SPEECH = ("cost", "gan", "importance", "presets", "robustness")
# An `example` is close enough to its audio to be played, so it needs a licence that asks for only credit.
_READERS_WITH_EXAMPLE = ("emodb",)


class Openness(IntEnum):
    """What a dataset is known to share with a public corpus."""

    PRIVATE = 0
    NAMES = 1  # A converted copy, or other recordings under the same names.
    AUDIO = 2


def openness(corpus: CorpusSettings) -> Openness:
    """Of resolved settings. The reader alone proves nothing: it also reads private files in its layout."""
    facts, root = CORPORA.get(str(corpus.reader)), local_root(corpus)
    if not (facts and facts.public):
        return Openness.PRIVATE
    if catalogue.is_synthetic(corpus):
        return Openness.AUDIO
    whole = CorpusSettings(reader=corpus.reader)
    if root is None:
        official = catalogue.download_key(catalogue.resolve_corpus(str(corpus.reader), whole))
        return Openness.AUDIO if catalogue.download_key(corpus) == official else Openness.PRIVATE
    if facts.names_digest is None:
        return Openness.PRIVATE
    clips = list_recordings(whole, root).recordings
    if names_digest(clip.clip_id for clip in clips) != facts.names_digest:
        return Openness.PRIVATE
    is_same = facts.audio_digest and audio_digest(clip.file for clip in clips) == facts.audio_digest
    return Openness.AUDIO if is_same else Openness.NAMES


def audio_digest(files: Iterable[Path]) -> str:
    """Identifies a corpus by the bytes of its files, whatever their names and order."""
    return digest_of(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))[:16]


class PublicView:
    """The dataset of a cell, as it may be published. A dataset that `known` lacks is private.

    A pool is as private as the most private of its datasets, and only the public ones keep their names.
    """

    def __init__(self, entry: CellEntry, known: Mapping[str, Openness]) -> None:
        self._reader = entry.reader
        self._with_public_names = [name for name, level in known.items() if level >= Openness.NAMES]
        clips = read_table(entry.manifest)
        self.is_pool = entry.protocol in POOLED_PROTOCOLS
        datasets = dict(iter(clips.groupby("dataset"))) if self.is_pool else {entry.dataset: clips}
        self.has_public_audio = all(known.get(str(name)) == Openness.AUDIO for name in datasets)
        self.has_public_names = entry.dataset in self._with_public_names
        self.private = [str(name) for name in datasets if name not in self._with_public_names]
        self.aliases: Aliases = {}
        for name in self.private:
            for column, numbers in _aliases(datasets[name], f"{name}/" if self.is_pool else "").items():
                self.aliases.setdefault(column, {}).update(numbers)
        self.digest = clips_digest(entry.manifest, self.aliases)
        self.split_digest = cache(partial(split_digest, aliases=self.aliases))
        self.withheld: set[str] = set()

    def allows(self, measure: str) -> bool:
        """Whether a measure's file may be published. One that may not is noted in `withheld`."""
        licensed = measure != "example" or self._reader in _READERS_WITH_EXAMPLE
        if measure in _WITHOUT_SPEECH or (self.has_public_audio and licensed):
            return True
        self.withheld.add(f"the measure {measure}")
        return False

    def allows_attributes(self, path: Path) -> bool:
        """They describe people, so they stay private with the names."""
        if not self.has_public_names:
            self.withheld.add("the clips' attributes")
        return self.has_public_names and path.exists()

    def read(self, path: Path) -> pd.DataFrame:
        """One of its tables, with nothing private in it."""
        rows = read_table(path)
        own = pd.Series(True, rows.index)
        if "other_dataset" in rows:
            private = set(rows["other_dataset"]) - {"", *self._with_public_names}
            self.withheld |= {f"robustness on {name}" for name in private}
            rows = rows[~rows["other_dataset"].isin(private)].copy()
            own = rows["other_dataset"] == ""
        for column in self.aliases.keys() & set(rows):
            named = own & rows[column].isin(self.aliases[column].keys())
            rows[column] = rows[column].mask(named, rows[column].map(self.aliases[column]))
        return rows


def _aliases(clips: pd.DataFrame, prefix: str) -> Aliases:
    """Numbers keep the order of the names, and so every result."""
    # One numbering for both, since a group that is a speaker must remain one.
    voices = _numbered(f"{prefix}s", clips.filter(["speaker", "group"]).melt()["value"])
    return {"clip_id": _numbered(f"{prefix}clip", clips["clip_id"]), "speaker": voices, "group": voices}


def _numbered(prefix: str, names: pd.Series) -> dict[str, str]:
    known = sorted(set(names.dropna()) - {""})
    return {name: f"{prefix}{number:0{len(str(len(known)))}}" for number, name in enumerate(known, 1)}
