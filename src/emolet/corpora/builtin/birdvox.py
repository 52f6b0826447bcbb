"""BirdVox-70k (Lostanlen et al., 2018): 70,804 half-second clips at 24 kHz, half of them with a flight call.

Each of six recording units has an HDF5 file, whose group `waveforms` holds arrays under the keys
`<unit>_<sample>_<frequency>_<0|1>`. A unit is a group, because its clips share a place and its noises.
"""

from pathlib import Path
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import file_named, visible_files
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

RATE = 24_000
LABELS = {"0": "no_call", "1": "call"}
CLIPS = 70_804

CORPUS = Corpus(
    title="BirdVox-70k",
    language=None,
    credit="Lostanlen et al., 2018",
    licence="see Zenodo record 1226427",
    clips=CLIPS,
    seconds=CLIPS * 0.5,
    groups=6,
    speaker_folds=6,
    defaults={
        "url": [
            f"https://zenodo.org/record/1226427/files/BirdVox-70k_unit{unit:02}.hdf5"
            for unit in (1, 2, 3, 5, 7, 10)
        ],
        "sample_rate": RATE,  # the automatic choice is made for speech
        "speech": False,
        **LARGE_CORPUS_DEFAULTS,
    },
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    names = sorted({file.name for file in visible_files(root, r"BirdVox-70k_unit\d\d\.hdf5")})
    if not names:
        raise InputError(f"{root} holds no file that is named like BirdVox-70k_unit01.hdf5")
    listing = Listing(expected=CLIPS, load_array=_load)
    for name in names:
        file = file_named(root, name)
        unit = file.stem.rpartition("_")[2]
        for key in _keys(file):
            if label := LABELS.get(key.rpartition("_")[2]):
                listing.recordings.append(Recording(file, label, group=unit, item=key, clip_id=key))
            else:
                listing.errors.append(f"{file} has the clip '{key}', whose name ends in neither _0 nor _1")
    return listing


def import_library() -> Any:
    """The optional library h5py. A download calls this first, so that its lack shows before the wait."""
    try:
        import h5py
    except ImportError:
        raise InputError(
            'BirdVox-70k needs the extra `hdf5`: pip install ".[hdf5]" in the checkout'
        ) from None
    return h5py


def _keys(file: Path) -> list[str]:
    try:
        with import_library().File(file, "r") as content:
            return list(content["waveforms"].keys())
    except (OSError, KeyError, AttributeError, RuntimeError) as error:
        raise InputError(f"{file} is not an HDF5 file with the group `waveforms`: {error}") from None


def _load(recording: Recording) -> tuple[Any, int]:
    try:
        with import_library().File(recording.file, "r") as content:
            return content[f"waveforms/{recording.item}"][()], RATE
    except (OSError, KeyError, TypeError) as error:
        raise InputError(f"{recording.place} cannot be read: {error}") from None
