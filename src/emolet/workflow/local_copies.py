"""Naming, all at once, the corpora of a study that nobody can download."""

from emolet.config.corpus import CorpusSettings
from emolet.config.study import Study
from emolet.corpora import catalogue
from emolet.errors import InputError


def require_local_copies(study: Study) -> None:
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
