"""The corpora that emolet knows. The Snakefile imports this, so it imports nothing heavy."""

import hashlib
import json
from pathlib import Path
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.corpora.digests import file_digests
from emolet.corpora.listing import list_recordings, local_root
from emolet.corpora.readers import reader_module
from emolet.errors import InputError

__all__ = [
    "CORPORA",
    "download_key",
    "is_simulated",
    "is_synthetic",
    "reader_module",
    "resolve_corpus",
    "source_identity",
]

# A corpus is a module of `readers` and a line here, with the settings that it has unless the config differs.
CORPORA: dict[str, dict[str, Any]] = {
    "demo": {},
    "emodb": {
        "url": "https://zenodo.org/records/7447302/files/emodb.zip",
        "checksum": "md5:9d21362dbc5676ef3ab4745d83ced0db",
    },
    "ravdess": {
        "url": "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
        "checksum": "md5:bc696df654c87fed845eb13823edef8a",
        "trim_silence": True,
    },
    "iemocap": {"folds": 5},
    "cremad": {},
    "fsdd": {},
}
LAYOUTS = ("table", "folders")
TELEPHONE_SUFFIX = "_telephone"
_TABLE_KEYS = ("manifest", "columns", "sheet", "encoding")


def resolve_corpus(name: str, settings: CorpusSettings) -> CorpusSettings:
    """Fill in the reader of the dataset `name`, and that reader's defaults."""
    reader = settings.reader or _choose_reader(name, settings)
    if reader not in (*CORPORA, *LAYOUTS):
        raise InputError(
            f"config key corpora.{name}.reader: {unknown('reader', reader, (*CORPORA, *LAYOUTS))}"
        )
    defaults = {"reader": reader, "trim_silence": False, **CORPORA.get(reader, {})}
    filled = {key: value for key, value in defaults.items() if getattr(settings, key) is None}
    if name.endswith(TELEPHONE_SUFFIX) and name.removesuffix(TELEPHONE_SUFFIX) == reader:
        filled["telephone"] = True
    resolved = settings.model_copy(update=filled)
    _check_source(name, resolved)
    return resolved


def _choose_reader(name: str, settings: CorpusSettings) -> str:
    # A table is the user's own word on the labels, whatever the dataset is called.
    if settings.manifest:
        return "table"
    if (corpus := name.removesuffix(TELEPHONE_SUFFIX)) in CORPORA:
        return corpus
    if settings.path:
        return "folders"
    raise InputError(
        f"{unknown('dataset', name, CORPORA)} (for a corpus of your own, set corpora.{name}.manifest "
        f"to a table of labels, or corpora.{name}.path to a folder with one subfolder a class)"
    )


def _check_source(name: str, settings: CorpusSettings) -> None:
    def refuse(key: str, problem: str) -> InputError:
        return InputError(f"config key corpora.{name}.{key}: {problem}")

    unused = {
        *(() if settings.reader == "table" else _TABLE_KEYS),
        *(() if "url" in CORPORA.get(str(settings.reader), {}) else ("url", "checksum")),
        *(("path",) if is_synthetic(settings) else ()),
    }
    if idle := sorted(unused & settings.model_dump(exclude_defaults=True).keys()):
        raise refuse(idle[0], f"the reader '{settings.reader}' has no use for it")
    if settings.reader == "table" and settings.manifest is None:
        raise refuse("manifest", "set it to the table of labels")
    if settings.manifest and not settings.manifest.is_file():
        raise refuse("manifest", f"there is no file {settings.manifest.absolute()}")
    if settings.path and not settings.path.is_dir():
        raise refuse("path", f"there is no folder {settings.path.absolute()}")
    if not (local_root(settings) or settings.url or is_synthetic(settings)):
        raise refuse("path", "this corpus cannot be downloaded; set it to the folder of your copy")


def is_synthetic(settings: CorpusSettings) -> bool:
    return settings.reader == "demo"


def is_simulated(settings: CorpusSettings) -> bool:
    return settings.telephone


def download_key(settings: CorpusSettings) -> str | None:
    """What identifies the download, fit for a folder's name, or None if nothing is to be downloaded."""
    if local_root(settings) or settings.checksum is None:
        return None
    return settings.checksum.replace(":", "-")


def source_identity(settings: CorpusSettings, cache: Path) -> dict[str, Any]:
    """All that decides a corpus's clips, apart from code. Moving the data or reordering rows keeps it."""
    identity = settings.model_dump(mode="json", exclude={"path", "url", "checksum", "folds", *_TABLE_KEYS})
    root = local_root(settings)
    if root is None:
        return identity | {"download": download_key(settings)}

    listing = list_recordings(settings, root)
    source = hashlib.sha256(bytes((settings.manifest or root).absolute())).hexdigest()[:16]
    digests = file_digests((clip.file for clip in listing.recordings), cache / f"digests-{source}.json")
    clips = [
        (c.clip_id, c.label, c.speaker, c.group, c.part, c.fold, c.start, c.end, c.channel, digests[c.file])
        for c in listing.recordings
    ]
    # A faulty row adds no clip, but it must not pass because the clips were built before it was typed.
    content = json.dumps([clips, len(listing.errors)])
    return identity | {"content": hashlib.sha256(content.encode()).hexdigest()}
