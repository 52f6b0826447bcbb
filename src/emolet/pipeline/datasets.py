"""Checking a study's datasets before any work: misspelt names, and corpora that nobody can download."""

from difflib import SequenceMatcher

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.config.study import Study
from emolet.corpora import catalogue
from emolet.corpora.builtin import CORPORA
from emolet.errors import InputError

# One wrong letter in four.
_NEARLY_EQUAL = 0.75


def check_datasets(study: Study) -> None:
    _refuse_misspelt_names(study)
    _require_local_copies(study)


def _refuse_misspelt_names(study: Study) -> None:
    """Nothing reads an unused name, so a mistake in it would lose a path or keep a dataset in silence."""
    named = {entry.dataset for entry in study.model_copy(update={"without": []}).entries()}
    named.update(*(study.measure(name).other_datasets() for name in study.measuring))
    known = {*named, *CORPORA, *(name + catalogue.TELEPHONE_SUFFIX for name in CORPORA)}
    for name, settings in study.corpora.items():
        if name in known:
            continue
        if meant := [other for other in named if _is_meant_for(name, other, study)]:
            raise InputError(
                f"config key corpora.{name}: {unknown('dataset', name, meant)} "
                "Spell it as under `datasets`, or rename it if it is another corpus."
            )
        if not (settings.reader or settings.manifest or settings.path):
            raise InputError(f"config key corpora.{name}: {unknown('dataset', name, known)}")
    for name in study.without:
        if name not in known and name not in study.corpora:
            raise InputError(f"config key without: {unknown('dataset', name, {*named, *study.corpora})}")


def _is_meant_for(name: str, dataset: str, study: Study) -> bool:
    """Whether the unused entry `name`, valid as a corpus of its own, is a mistyped one of `dataset`."""
    entry, other = study.corpora[name], study.corpora.get(dataset)
    if other and (entry.reader or entry.manifest or other.path or other.manifest):
        return False
    # Such as `emodb2` and `ravdess_song`. The demo has no path to lose.
    if name.removeprefix(dataset).isdigit() or len(name) > len(dataset) + 1 or dataset == "demo":
        return False
    typed, wanted = name.lower(), dataset.lower()
    return sorted(typed) == sorted(wanted) or SequenceMatcher(None, typed, wanted).ratio() >= _NEARLY_EQUAL


def _require_local_copies(study: Study) -> None:
    names = dict.fromkeys(entry.dataset for entry in study.entries())
    settings = {name: study.corpora.get(name, CorpusSettings()) for name in names}
    lacking = [name for name in names if catalogue.needs_local_copy(name, settings[name])]
    if not names:
        raise InputError("config key without: it leaves the study no dataset")
    if not lacking:
        return
    lines = [
        f"    {name}: {{manifest: LABELS.csv}}"
        if settings[name].reader == "table"
        else f"    {name}: {{path: FOLDER}}"
        for name in lacking
    ]
    message = [
        f"these corpora cannot be downloaded, and need a local copy: {', '.join(lacking)}.",
        "Say where yours are, in the study or in a second file after --configfile:",
        "  corpora:",
        *lines,
    ]
    if len(lacking) < len(names):
        without = ",".join([*study.without, *lacking])
        message += [
            "Or go on without them, with this key among those of --config:",
            f"  --config 'without=[{without}]'",
        ]
    raise InputError("\n".join(message))
