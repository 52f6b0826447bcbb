"""Fetching a corpus's archive, verifying it and unpacking it."""

import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from emolet.config.corpus import CorpusSettings
from emolet.errors import InputError

RETRIES = 2


def download_corpus(settings: CorpusSettings, folder: Path) -> None:
    """Unpack the archive into `folder/files`, which appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    # Hidden, so that readers overlook what a killed download leaves behind.
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        unpacked = Path(scratch, "files")
        _unpack(_fetch(settings, Path(scratch)), unpacked, str(settings.url))
        shutil.rmtree(folder / "files", ignore_errors=True)
        unpacked.rename(folder / "files")


def _fetch(settings: CorpusSettings, folder: Path) -> Path:
    name = "archive.zip"
    source = pooch.Pooch(folder, "", {name: settings.checksum}, {name: settings.url}, retry_if_failed=RETRIES)
    try:
        return Path(source.fetch(name, progressbar=True))
    except (OSError, ValueError) as error:  # from requests, and from a checksum that differs
        raise InputError(
            f"could not download {settings.url}: {error}\n"
            "To use a local copy, unpack the archive anywhere and name its folder in the config:\n"
            f"  corpora:\n    {settings.reader}: {{path: FOLDER}}\n"
            "For a mirror, set `url` there instead, and `checksum` if its archive differs."
        ) from None


def _unpack(archive: Path, folder: Path, url: str) -> None:
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as members:
            # zipfile keeps every member inside `folder`, whatever its name, and makes no links.
            members.extractall(folder)
    except zipfile.BadZipFile as error:
        raise InputError(f"{url} is not a ZIP archive that can be unpacked: {error}") from None
