"""Fetching a corpus's files, verifying them and unpacking them."""

import hashlib
import shutil
import sys
import tarfile
import time
import zipfile
import zlib
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from importlib import import_module
from itertools import count, zip_longest
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pooch

from emolet import __version__
from emolet.config.corpus import CorpusSettings
from emolet.corpora.readers import reader_module
from emolet.errors import InputError

RETRIES = 2
# A server that says when to come back is busy and not broken, so it gets more tries.
RETRIES_ON_REQUEST = 5
LONGEST_WAIT_SECONDS = 300
# Zenodo at times blocks the default of `requests`, which crawlers send too.
USER_AGENT = f"emolet/{__version__}"
CHUNK_BYTES = 1 << 18
# Files that a reader opens as they are. All others are archives.
_PLAIN_SUFFIXES = (".hdf5",)
_SCRATCH_PREFIX = ".unpacking-"


def download_corpus(settings: CorpusSettings, folder: Path) -> None:
    """Unpack every address into `folder/files`, which appears whole or not at all."""
    reader = import_module(reader_module(settings))
    if hasattr(reader, "import_library"):  # if it is missing, that shows before the wait
        reader.import_library()
    folder.mkdir(parents=True, exist_ok=True)
    # A killed run leaves its scratch folder, which may be twice as large as the corpus.
    for left in folder.glob(f"{_SCRATCH_PREFIX}*"):
        shutil.rmtree(left)
    # Hidden, so that readers overlook it. It outlives a failed transfer, so that finished files are kept.
    fetched = folder / ".fetched"
    try:
        addresses = zip_longest(settings.url or (), settings.checksum or ())
        names = {url: _fetch(url, checksum, fetched) for url, checksum in addresses}
        with TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch:
            unpacked = Path(scratch, "files")
            unpacked.mkdir()
            # From here on a failure is a bad file's, which the next run must fetch again.
            fetched = fetched.rename(Path(scratch, "fetched"))
            for url, name in names.items():
                _unpack(fetched / name, unpacked, url)
            if not settings.checksum and (miscount := reader.read(settings, unpacked).miscount):
                raise InputError(f"the download has no checksum, and it holds {miscount}")
            shutil.rmtree(folder / "files", ignore_errors=True)
            unpacked.rename(folder / "files")
    except InputError as error:
        raise InputError(
            f"{error}\nTo use a local copy, unpack the corpus anywhere and name its folder in the config:\n"
            f"  corpora:\n    {settings.reader}: {{path: FOLDER}}\n"
            "For a mirror, set `url` there instead, and `checksum` if its files differ."
        ) from None


def _fetch(url: str, checksum: str | None, folder: Path) -> str:
    """The name under which `folder` now holds the address's content."""
    name = hashlib.sha256(url.encode()).hexdigest()[:16]
    source = pooch.Pooch(folder, "", {name: checksum}, {name: url})
    http = pooch.HTTPDownloader(progressbar=True, chunk_size=CHUNK_BYTES, headers={"User-Agent": USER_AGENT})
    # pooch's own retries would ignore Retry-After.
    for attempt in count(1):
        try:
            source.fetch(name, downloader=http)
            break
        except (OSError, ValueError) as error:  # from requests, and from a checksum that differs
            time.sleep(_pause_after(error, attempt, url))
    return name


def _pause_after(error: Exception, attempt: int, url: str) -> float:
    """The seconds until the next attempt. Raises if there is to be none."""
    problem = f"could not download {url}: {error}"
    response = getattr(error, "response", None)
    asked = None if response is None else _retry_after(response.headers)
    if asked is not None and asked > LONGEST_WAIT_SECONDS:
        raise InputError(f"{problem}. The server asks to wait {asked / 60:.0f} minutes; run again then.")
    is_local = isinstance(error, OSError) and not hasattr(error, "response")  # such as a full disk
    if is_local or attempt > (RETRIES if asked is None else RETRIES_ON_REQUEST):
        raise InputError(problem)
    seconds = max(attempt, asked or 0)
    print(f"{problem}; trying again in {seconds:.0f} s", file=sys.stderr, flush=True)
    return seconds


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for. A date counts from its own clock, since ours may differ."""
    text = headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    then, now = parsedate_tz(text), parsedate_tz(headers.get("Date", ""))
    try:
        return None if then is None else mktime_tz(then) - (mktime_tz(now) if now else time.time())
    except ValueError, OverflowError:  # a year out of range
        return None


def _unpack(file: Path, folder: Path, url: str) -> None:
    name = PurePosixPath(urlsplit(url).path).name
    try:
        if name.endswith(_PLAIN_SUFFIXES):
            file.rename(folder / name)
        elif tarfile.is_tarfile(file):
            _unpack_tar(file, folder, url)
        else:
            with zipfile.ZipFile(file) as members:
                # zipfile keeps every member inside `folder`, whatever its name, and makes no links.
                members.extractall(folder)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{url} is not a ZIP or tar archive that can be unpacked: {error}") from None
    file.unlink(missing_ok=True)


def _unpack_tar(file: Path, folder: Path, url: str) -> None:
    """Regular files alone, so that no link, device or permission comes from an archive."""
    with tarfile.open(file, "r|*") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts:
                raise InputError(f"{url} holds {member.name!r}, which lies outside its folder")
            if member.isfile() and (content := archive.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as target:
                    shutil.copyfileobj(content, target)
