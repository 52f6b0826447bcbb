"""BirdVox-70k (Lostanlen et al., 2018): 70,804 half-second clips at 24 kHz, half of them with a flight call.

Each of six recording units has an HDF5 file, whose group `waveforms` holds arrays under the keys
`<unit>_<sample>_<frequency>_<0|1>`. A unit is a group, because its clips share a place and its noises.
"""

from pathlib import Path
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import file_named, visible_files
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

try:
    import h5py
except ImportError:
    raise InputError('BirdVox-70k needs the extra `hdf5`: pip install ".[hdf5]" in the checkout') from None

RATE = 24_000
LABELS = {"0": "no_call", "1": "call"}


def read(settings: CorpusSettings, root: Path) -> Listing:
    names = sorted({file.name for file in visible_files(root, r"BirdVox-70k_unit\d\d\.hdf5")})
    if not names:
        raise InputError(f"{root} holds no file that is named like BirdVox-70k_unit01.hdf5")
    listing = Listing(expected=70_804, load_array=_load)
    for name in names:
        file = file_named(root, name)
        unit = file.stem.rpartition("_")[2]
        for key in _keys(file):
            if label := LABELS.get(key.rpartition("_")[2]):
                listing.recordings.append(Recording(file, label, group=unit, item=key, clip_id=key))
            else:
                listing.errors.append(f"{file} has the clip '{key}', whose name ends in neither _0 nor _1")
    return listing


def _keys(file: Path) -> list[str]:
    try:
        with h5py.File(file, "r") as content:
            return list(content["waveforms"].keys())
    except (OSError, KeyError, AttributeError, RuntimeError) as error:
        raise InputError(f"{file} is not an HDF5 file with the group `waveforms`: {error}") from None


def _load(recording: Recording) -> tuple[Any, int]:
    try:
        with h5py.File(recording.file, "r") as content:
            return content[f"waveforms/{recording.item}"][()], RATE
    except (OSError, KeyError, TypeError) as error:
        raise InputError(f"{recording.place} cannot be read: {error}") from None
