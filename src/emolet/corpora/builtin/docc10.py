"""DOCC10 (ENS Challenge Data): 113,120 clicks of ten toothed whales, 8,192 samples each at 200 kHz.

`DOCC10_Xtrain.npy` has one row a click, `DOCC10_Ytrain.csv` gives each id its species, and
`DOCC10_Xtrain_IDS.csv` its row. The challenge withholds its test labels, so there is no official split.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import file_named, read_list
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

RATE = 200_000
CLIPS = 113_120

CORPUS = Corpus(
    title="DOCC10",
    language=None,
    credit="DYNI, for ENS Challenge Data",
    licence="see the challenge",
    clips=CLIPS,
    seconds=CLIPS * 8192 / RATE,
    defaults={"sample_rate": RATE, "speech": False, **LARGE_CORPUS_DEFAULTS},
    homepage="https://challengedata.ens.fr/challenges/32",
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    clicks, ids, labels = (
        file_named(root, f"DOCC10_{name}") for name in ("Xtrain.npy", "Xtrain_IDS.csv", "Ytrain.csv")
    )
    rows = {_number(id_, place): _number(row, place) for place, (id_, row) in read_list(ids, ",", 2)}
    listing = Listing(expected=CLIPS, load_array=_load)
    for place, (id_, species) in read_list(labels, ",", 2):
        if species == "TARGET":
            continue
        number = _number(id_, place)
        if number not in rows:
            raise InputError(f"{place}: {ids.name} gives no row for the id {number}")
        listing.recordings.append(Recording(clicks, species, item=rows[number], clip_id=str(number)))
    return listing


def _number(text: str, place: str) -> int:
    """NumPy writes whole numbers as 2.096e+04 unless it is told not to."""
    with suppress(ValueError):
        if (number := float(text)).is_integer() and number >= 0:
            return int(number)
    raise InputError(f"{place}: {text[:80]!r} is not a whole number from 0")


def _load(recording: Recording) -> tuple[Any, int]:
    from numpy.lib.format import open_memmap  # refuses pickles; slow to import, and the Snakefile lists this

    try:
        return open_memmap(recording.file, mode="r")[recording.item], RATE
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"{recording.place} cannot be read: {error}") from None
