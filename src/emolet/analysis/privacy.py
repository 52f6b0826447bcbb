"""What of a corpus may be published: speech only under an open licence, names only if it is built in."""

from functools import cache, partial
from pathlib import Path

import pandas as pd

from emolet.analysis.cell_files import read_table
from emolet.analysis.cells import CellEntry
from emolet.analysis.published import Aliases, clips_digest, split_digest
from emolet.corpora.facts import FACTS

_OPEN_LICENCES = ("MIT", "CC BY 4.0", "CC BY-SA 4.0", "CC BY-NC-SA 4.0", "ODbL")
# The measures that hold a clip's speech, and the readers that they are published for. An `example` is
# close enough to its audio to be played, so it needs a licence that asks for nothing but credit.
_SPEECH = {
    "example": {"emodb"},
    "anatomy": {reader for reader, facts in FACTS.items() if facts.licence in _OPEN_LICENCES},
}


class PublicView:
    """The dataset of a cell, as it may be published. `readers` are those of the study's datasets."""

    def __init__(self, entry: CellEntry, readers: dict[str, str]) -> None:
        clips = read_table(entry.manifest)
        self._reader, self._readers, self._size = entry.reader, readers, len(clips)
        self.aliases = {} if entry.reader in FACTS else _aliases(clips)
        self.digest = clips_digest(entry.manifest, self.aliases)
        self.split_digest = cache(partial(split_digest, aliases=self.aliases))
        self.withheld: set[str] = set()

    def allows(self, measure: str) -> bool:
        # A built-in reader also reads private recordings in its layout, which change the number of clips.
        if measure in _SPEECH and not (
            self._reader in _SPEECH[measure] and self._size == FACTS[self._reader].clips
        ):
            self.withheld.add(f"the measure {measure}")
            return False
        return True

    def read(self, path: Path) -> pd.DataFrame:
        """One of its tables, with nothing private in it."""
        rows = read_table(path)
        own = pd.Series(True, rows.index)
        if "other_dataset" in rows:
            others = set(rows["other_dataset"]) - {""}
            private = {name for name in others if self._readers.get(name, name) not in FACTS}
            self.withheld |= {f"robustness on {name}" for name in private}
            rows = rows[~rows["other_dataset"].isin(private)].copy()
            own = rows["other_dataset"] == ""
        for column in self.aliases.keys() & set(rows):
            named = own & rows[column].isin(self.aliases[column].keys())
            rows[column] = rows[column].mask(named, rows[column].map(self.aliases[column]))
        return rows


def _aliases(clips: pd.DataFrame) -> Aliases:
    """Numbers keep the order of the names, and so every result."""
    # One numbering for both, since a group that is a speaker must remain one.
    voices = _numbered("s", clips.filter(["speaker", "group"]).melt()["value"])
    return {"clip_id": _numbered("clip", clips["clip_id"]), "speaker": voices, "group": voices}


def _numbered(prefix: str, names: pd.Series) -> dict[str, str]:
    known = sorted(set(names.dropna()) - {""})
    return {name: f"{prefix}{number:0{len(str(len(known)))}}" for number, name in enumerate(known, 1)}
