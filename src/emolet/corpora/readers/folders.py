"""A corpus with one folder a class, or also a speaker or a set of a split, as `layout` names them."""

import re
from collections import defaultdict
from pathlib import Path

from emolet.audio.formats import AUDIO_SUFFIXES, extracted_videos
from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import visible_files
from emolet.corpora.recording import SET_NAMES, Listing, Recording, quoted
from emolet.corpora.vocabulary import emotions_in, fold_case, look_like_people, tidy
from emolet.errors import InputError


def read(settings: CorpusSettings, root: Path) -> Listing:
    """List the audio under `root`, with what its folders tell by `settings.layout`."""
    listing = Listing()
    layout = (settings.layout or "label").split("/")
    paths, files = [], visible_files(root)
    extracted = extracted_videos(files)
    for file in files:
        path = file.relative_to(root).parts
        folders = path[:-1]
        is_audio = file.suffix.lower() in AUDIO_SUFFIXES
        if re.search("[\\ud800-\\udfff]", str(file)):  # bytes that Python could not decode
            listing.errors.append(f"{str(file)!a} has a name that is not valid text; rename it")
        elif file in extracted:
            listing.warnings.append(f"{file} is left out: an audio file of its name lies beside it")
        elif is_audio and len(folders) >= len(layout):
            paths.append(path)
            _add(listing, file, dict(zip(layout, folders, strict=False)))
        elif is_audio and settings.layout:
            listing.errors.append(f"{file} lies in too few folders for the layout {settings.layout}")
        elif is_audio and settings.clusters:
            listing.recordings.append(Recording(file))
        elif is_audio:
            listing.errors.append(f"{file} has no label: it is in no class's folder")
        elif folders:
            listing.warnings.append(f"{file} is left out: it is not named as audio")

    if not paths and not listing.recordings:
        example = f"the layout is {settings.layout}" if settings.layout else "such as angry/"
        raise InputError(f"{root} has no subfolders with audio files; each class needs one, {example}")
    if not settings.layout and not settings.clusters:
        listing.warnings += _check_classes(paths, root)
    return listing


def _add(listing: Listing, file: Path, folders: dict[str, str]) -> None:
    part = SET_NAMES.get(fold_case(folders.get("split", "")), "")
    if "split" in folders and not part:
        listing.errors.append(f"{file} is in '{folders['split']}', which is not train, validation or test")
    else:
        speaker, group = (tidy(folders.get(role, "")) for role in ("speaker", "group"))
        listing.recordings.append(Recording(file, folders.get("label", ""), speaker, group, part=part))


def _check_classes(paths: list[tuple[str, ...]], root: Path) -> list[str]:
    """Refuse top folders that seem to be no classes, and return warnings where that is only possible."""
    levels = [{path[at] for path in paths} for at in range(min(map(len, paths)) - 1)]
    layout = _guess_layout(levels, paths)
    top = f"the folders in {root} ({quoted(sorted(levels[0]))})"
    as_classes = f"If the top folders are the classes, say so {_advise(['label'])}"
    if "label" not in layout:
        kind, role = ("training and test sets", "split") if layout[0] == "split" else ("speakers", "speaker")
        raise InputError(
            f"{top} seem to be {kind}, not classes; list the files in a table with the columns file, label "
            f"and {role}, or name a published corpus with --reader or the key `reader`. {as_classes}"
        )
    if layout[0] != "label":
        raise InputError(
            f"{top} seem to be no classes: paths such as {'/'.join(paths[0])} look like "
            f"{'/'.join(layout)}. If so, say so {_advise(layout)}. {as_classes}"
        )
    if "speaker" in layout:
        return [
            f"the folders within the classes are not used; if they are speakers, say so {_advise(layout)}"
        ]
    if len(levels[0]) > 1 and not any(map(emotions_in, levels[0])):
        return [f"{top} are read as classes; if they are speakers, list the files in a table. {as_classes}"]
    return []


def _guess_layout(levels: list[set[str]], paths: list[tuple[str, ...]]) -> list[str]:
    """The likeliest role of each level of folders, from the names at each level."""
    layout = ["any"] * len(levels)
    for at, names in enumerate(levels):
        sets = sum(fold_case(name) in SET_NAMES for name in names)
        if sets >= min(2, len(names)) and "split" not in layout:
            layout[at] = "split"
    free = [at for at, role in enumerate(layout) if role == "any" and len(levels[at]) > 1]

    def recurs(at: int) -> bool:
        """Whether names come again under other folders, as classes do under speakers and the reverse."""
        return len({path[: at + 1] for path in paths}) > len(levels[at])

    emotional = [
        at for at in free if sum(1 for name in levels[at] if emotions_in(name)) >= len(levels[at]) / 3
    ]
    # Classes are counted from 0, or are few, as in a table's labels.
    numbered = levels[0] in ({str(n) for n in range(min(len(levels[0]), 10))}, {"1", "2"}, {"1", "2", "3"})
    named = [at for at in free if look_like_people(levels[at]) and not (at == 0 and numbered)]
    people = [at for at in free if at in named or _mixes_emotions(paths, at)]
    others = [at for at in free if at not in people]
    # Of two levels that recur and tell nothing by their names, either could be the classes.
    unclear = [at for at in reversed(others) if recurs(at)]
    if labels := emotional or unclear or others:
        layout[labels[0]] = "label"
    candidates = [*people, *(at for at in others if at == 0 or recurs(at))]
    if speakers := [at for at in candidates if layout[at] == "any"]:
        layout[speakers[0]] = "speaker"
    if not free and "split" not in layout:
        return ["label"]  # one class, which the check refuses
    while layout[-1] == "any":
        layout.pop()
    return layout


def _mixes_emotions(paths: list[tuple[str, ...]], at: int) -> bool:
    """Whether most folders of this level hold names of several emotions, further down."""
    found: dict[str, set[frozenset[str]]] = defaultdict(set)
    for path in paths:
        found[path[at]].add(frozenset(emotions_in("/".join(path[at + 1 :]))))
    return sum(len(named - {frozenset()}) > 1 for named in found.values()) > len(found) / 2


def _advise(layout: list[str]) -> str:
    return f"with --layout {'/'.join(layout)} or the corpus's key `layout: {'/'.join(layout)}`"
