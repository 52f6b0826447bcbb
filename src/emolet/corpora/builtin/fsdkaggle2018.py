"""FSDKaggle2018 (Fonseca et al., 2018): 9,473 training and 1,600 test clips of 41 kinds of sound.

Two tables in `FSDKaggle2018.meta` begin with the columns `fname` and `label`. There are no speakers.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import file_named, files_by_name
from emolet.corpora.lists import read_list
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

TABLES = {"train": "train_post_competition.csv", "test": "test_post_competition_scoring_clips.csv"}


def read(settings: CorpusSettings, root: Path) -> Listing:
    audio = files_by_name(root, "[0-9a-f]{8}")
    listing = Listing(expected=11_073)
    for part, name in TABLES.items():
        table = file_named(root, name)
        rows = [cells for _, cells in read_list(table, ",", 2)]
        if rows[:1] != [["fname", "label"]]:
            raise InputError(f"{table} does not begin with the columns fname and label, as published")
        for file, label in rows[1:]:
            # A file that is missing keeps its row, so that the check names it with all other bad ones.
            found = audio.get(file.removesuffix(".wav"), root / f"FSDKaggle2018.audio_{part}" / file)
            listing.recordings.append(Recording(found, label, part=part))
    return listing
