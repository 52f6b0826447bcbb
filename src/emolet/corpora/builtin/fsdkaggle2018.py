"""FSDKaggle2018 (Fonseca et al., 2018): 9,473 training and 1,600 test clips of 41 kinds of sound.

Two tables in `FSDKaggle2018.meta` begin with the columns `fname` and `label`. There are no speakers.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import file_named, files_by_name, read_list
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

TABLES = {"train": "train_post_competition.csv", "test": "test_post_competition_scoring_clips.csv"}
CLIPS = 11_073

CORPUS = Corpus(
    title="FSDKaggle2018",
    language=None,
    credit="Fonseca et al., 2018",
    licence="each clip has its own",
    clips=CLIPS,
    seconds=20 * HOUR,
    defaults={
        "url": [
            f"https://zenodo.org/records/2552860/files/FSDKaggle2018.{archive}.zip"
            for archive in ("audio_train", "audio_test", "meta")
        ],
        "checksum": [
            "md5:a8b47ff4b52022c178f88fa5c6f080d0",
            "md5:f85c8665c3fc39311ea1b748e194a81d",
            "md5:f16828ac8be0e5285b9175a12f90d784",
        ],
        "sample_rate": 16_000,  # the automatic choice is made for speech
        "speech": False,
        **LARGE_CORPUS_DEFAULTS,
    },
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    audio = files_by_name(root, "[0-9a-f]{8}")
    listing = Listing(expected=CLIPS)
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
