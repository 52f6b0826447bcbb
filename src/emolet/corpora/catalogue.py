"""What the workflow asks of a corpus. The Snakefile imports this, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.corpora.builtin import CORPORA
from emolet.corpora.digests import digest_of
from emolet.corpora.listing import local_root
from emolet.corpora.readers import LAYOUTS, UNLABELLED
from emolet.errors import InputError

TELEPHONE_SUFFIX = "_telephone"
_TABLE_KEYS = ("manifest", "columns", "sheet", "encoding")


def resolve_corpus(name: str, settings: CorpusSettings) -> CorpusSettings:
    """Fill in a dataset's reader and that reader's defaults, and check the result.

    Args:
        name: the dataset's name, such as `emodb`, `emodb_telephone` or one of the user's own.
        settings: its entry under `corpora`, which may be empty.

    Raises:
        InputError: for an unknown name, a key that the reader does not use, or a missing source.
    """
    resolved = _with_defaults(name, settings)
    _check_keys(name, resolved)
    _check_source(name, resolved)
    return resolved


def needs_local_copy(name: str, settings: CorpusSettings) -> bool:
    """Whether the dataset has neither a path nor an address. A name that is unknown is an error."""
    return not _has_source(_with_defaults(name, settings))


def _with_defaults(name: str, settings: CorpusSettings) -> CorpusSettings:
    reader = settings.reader or _choose_reader(name, settings)
    if reader not in (*CORPORA, *LAYOUTS):
        raise _refusal(name, "reader", unknown("reader", reader, (*CORPORA, *LAYOUTS)))
    defaults = CorpusSettings.parse({"reader": reader, "trim_silence": False, **_corpus_defaults(reader)})
    filled = {key: getattr(defaults, key) for key, value in settings if value is None}
    if settings.telephone or name == reader + TELEPHONE_SUFFIX:
        filled |= {"telephone": True, "sample_rate": settings.sample_rate}
    if settings.url and settings.url[0].endswith("/") and len(settings.url) == 1 and defaults.url:
        filled["url"] = tuple(settings.url[0] + url.rpartition("/")[2] for url in defaults.url)
    return settings.model_copy(update=filled)


def _corpus_defaults(reader: str | None) -> Mapping[str, Any]:
    if reader == UNLABELLED:  # One narrow file, or much silence, must not decide how all are heard.
        return {"sample_rate": 16_000, "speech": True}
    return CORPORA[reader].defaults if reader in CORPORA else {}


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


def _refusal(name: str, key: str, problem: str) -> InputError:
    return InputError(f"config key corpora.{name}.{key}: {problem}")


def _check_keys(name: str, settings: CorpusSettings) -> None:
    given = settings.model_dump(exclude_defaults=True).keys()
    unused: set[str] = set()
    if settings.reader != "table":
        unused |= {*_TABLE_KEYS, "numeric_labels"}
    if settings.reader != "folders":
        unused.add("layout")
    if settings.reader in LAYOUTS:
        unused |= {"url", "checksum"}
    else:
        unused |= {"real_labels", "real_speakers", "drop_incomplete"}
    if is_synthetic(settings):
        unused |= {"url", "checksum", "path"}
    if "clusters" in _corpus_defaults(settings.reader):
        unused.add("drop_labels")
    if idle := sorted(unused & given):
        raise _refusal(name, idle[0], f"the reader '{settings.reader}' has no use for it")
    if is_clustered(settings) and settings.merge_labels:
        raise _refusal(name, "merge_labels", "clusters replace the labels, so there are none to merge")
    if not is_clustered(settings) and "label" not in (settings.layout or "label"):
        raise _refusal(name, "layout", "it needs a level `label`, unless `clusters` is set")
    if not is_clustered(settings) and "cluster_share" in given:
        raise _refusal(name, "cluster_share", "it has no use without `clusters`")


def _check_source(name: str, settings: CorpusSettings) -> None:
    if settings.reader == "table" and settings.manifest is None:
        raise _refusal(name, "manifest", "set it to the table of labels")
    if settings.manifest and not settings.manifest.is_file():
        raise _refusal(name, "manifest", f"there is no file {settings.manifest.absolute()}")
    if settings.path and not settings.path.is_dir():
        raise _refusal(name, "path", f"there is no folder {settings.path.absolute()}")
    if not _has_source(settings):
        problem = "this corpus cannot be downloaded; set it to the folder of your copy"
        if settings.reader in CORPORA and (homepage := CORPORA[settings.reader].homepage):
            problem += f" (its makers offer it at {homepage})"
        raise _refusal(name, "path", problem)
    addresses, checksums = len(settings.url or ()), len(settings.checksum or ())
    # Only a corpus that is published without checksums is verified by its number of clips.
    if addresses != checksums and (checksums or "url" not in _corpus_defaults(settings.reader)):
        raise _refusal(name, "checksum", f"give one for each address in `url`: {addresses}, not {checksums}")


def _has_source(settings: CorpusSettings) -> bool:
    return bool(local_root(settings) or settings.url or is_synthetic(settings))


def is_synthetic(settings: CorpusSettings) -> bool:
    """Whether the corpus is the demo, whose speech is synthesised."""
    return settings.reader == "demo"


def is_simulated(settings: CorpusSettings) -> bool:
    """Whether the clips go through a simulated telephone line."""
    return settings.telephone


def is_clustered(settings: CorpusSettings) -> bool:
    """Whether the labels are clusters of descriptors, which say nothing of emotion."""
    return settings.clusters is not None


def customary_folds(settings: CorpusSettings, protocol: str) -> int | None:
    """The folds to make where neither the corpus's entry nor the study sets `folds`."""
    corpus = CORPORA.get(str(settings.reader))
    return corpus.speaker_folds if corpus and protocol == "speaker" else None


def download_key(settings: CorpusSettings) -> str | None:
    """What identifies the download, fit for a folder's name, or None if nothing is to be downloaded."""
    if local_root(settings) or settings.url is None:
        return None
    if settings.checksum and len(settings.checksum) == 1:
        return settings.checksum[0].replace(":", "-")
    return f"files-{digest_of(sorted(settings.checksum or settings.url))[:32]}"
