"""Recordings without labels, for pretraining: all audio under a folder, of any length."""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import audio_files
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError


def read(settings: CorpusSettings, root: Path) -> Listing:
    """List whole files. They are cut into spans at decoding, which tells their length."""
    if not (files := audio_files(root)):
        raise InputError(f"{root} holds no audio files")
    return Listing([Recording(file) for file in files])
