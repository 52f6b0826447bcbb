"""A study's datasets: what is known of each before any audio is decoded, and the mistakes that this shows."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

from emolet.config.corpus import CorpusSettings
from emolet.config.cross_corpus import CROSS_CORPUS, POOLED
from emolet.config.settings import unknown
from emolet.config.study import SPEAKER_PROTOCOLS, Study
from emolet.corpora import catalogue
from emolet.corpora.builtin import CORPORA
from emolet.corpora.compatibility import refuse_same_corpus, require_same_preprocessing, shared_classes
from emolet.corpora.digests import Contents, corpus_contents
from emolet.corpora.folds import check_folds, refuse_unknown_speakers
from emolet.corpora.listing import local_root
from emolet.corpora.readers import UNLABELLED
from emolet.corpora.vocabulary import class_key
from emolet.errors import InputError
from emolet.pipeline.paths import SCRATCH

_DEFAULT_FOLDS = 5
_DEMO_FOLDS = 3
_TELEPHONE_RATE = 8000
# One wrong letter in four.
_NEARLY_EQUAL = 0.75


@dataclass(frozen=True)
class Dataset:
    """`contents` is None unless the corpus is on disk already."""

    name: str
    corpus: CorpusSettings
    contents: Contents | None

    def folds(self, protocol: str, of_study: int | None) -> int:
        """Refuses a number that the corpus cannot have. Splitting checks again, when it knows duplicates."""
        if protocol in ("official", CROSS_CORPUS):
            return 1
        corpus, default = self.corpus, _DEMO_FOLDS if catalogue.is_synthetic(self.corpus) else _DEFAULT_FOLDS
        folds = corpus.folds or of_study or catalogue.customary_folds(corpus, protocol) or default
        try:
            if units := self._most_units(protocol):
                folds = units if protocol == "loso" else folds
                check_folds(units, protocol, folds)
        except InputError as error:
            raise InputError(f"dataset {self.name}: {error}") from None
        return folds

    def classes(self) -> set[str]:
        """Empty if they are not known yet."""
        if self.contents:
            return set() if self.contents.problems else set(self.contents.classes)
        merged = {class_key(old): new for old, new in self.corpus.merge_labels.items()}
        dropped = set(map(class_key, self.corpus.drop_labels))
        labels = {
            merged.get(one, one) for one in CORPORA[str(self.corpus.reader)].classes if one not in dropped
        }
        return {label for label in labels if class_key(label) not in dropped}

    def preprocessing(self) -> dict[str, Any]:
        """The steps that the settings decide. None stands for one that only the audio can tell."""
        corpus = self.corpus
        return {
            "sample_rate": corpus.sample_rate or (_TELEPHONE_RATE if corpus.telephone else None),
            "speech": corpus.speech,
            "trim_silence": bool(corpus.trim_silence) and corpus.speech is False,
        }

    def same_corpus(self, other: Dataset) -> str:
        """What shows, without any audio, that `other` is this corpus again. Empty if nothing does."""
        if self.corpus.reader == other.corpus.reader and self.corpus.reader in CORPORA:
            return f"both are the corpus {self.corpus.reader}"
        if self.contents and other.contents and self.contents.audio == other.contents.audio:
            return "both hold the same audio" if self.contents.clips else ""
        return ""

    def _most_units(self, protocol: str) -> int | None:
        contents = self.contents
        if contents is None:
            facts = CORPORA[str(self.corpus.reader)]
            return (facts.groups or facts.speakers) if protocol in SPEAKER_PROTOCOLS else facts.clips
        if contents.problems or not contents.clips:
            return None  # The check names those, and mending them may change the count.
        if protocol in SPEAKER_PROTOCOLS and not contents.groups:
            refuse_unknown_speakers(protocol, contents.has_test_set)
        return contents.groups if protocol in SPEAKER_PROTOCOLS else contents.clips


def read_datasets(study: Study) -> dict[str, Dataset]:
    """Those that the study trains or pretrains on, and those that its measures test on."""
    _refuse_misspelt_names(study)
    _require_local_copies(study)
    entries = list(study.entries())
    measures = {measure for entry in entries for measure in entry.measures}
    others = [name for measure in sorted(measures) for name in study.measure(measure).other_datasets()]
    others += pretraining_datasets(study)
    datasets = {}
    for name in dict.fromkeys([*(entry.dataset for entry in entries), *others]):
        if name not in study.without:
            corpus = catalogue.resolve_corpus(name, study.corpora.get(name, CorpusSettings()))
            root = local_root(corpus)
            datasets[name] = Dataset(name, corpus, corpus_contents(corpus, root, SCRATCH) if root else None)
    for name in {entry.dataset for entry in entries}:
        if datasets[name].corpus.reader == UNLABELLED:
            raise InputError(f"dataset {name} has no labels, so it can only be listed under `pretraining`")
    return datasets


def pretraining_datasets(study: Study) -> list[str]:
    names = [name for settings in study.pretraining.values() for name in settings.datasets]
    if dropped := set(names) & set(study.without):
        raise InputError(f"config key without: pretraining needs {min(dropped)}; remove it there")
    return names


def pooled_datasets(study: Study, datasets: dict[str, Dataset]) -> list[str]:
    """Those of the protocol `cross_corpus`. The rule `pool_clips` checks them again, with their audio."""
    names = sorted({entry.dataset for entry in study.entries() if entry.protocol == CROSS_CORPUS})
    if not names:
        return []
    if len(names) < 2:
        raise InputError(
            f"the `{CROSS_CORPUS}` protocol needs two datasets or more, and has only {names[0]}; "
            "add another under `datasets`"
        )
    if POOLED in datasets:
        raise InputError(f"dataset {POOLED}: `{CROSS_CORPUS}` gives this name to its final models; rename it")
    pool = [datasets[name] for name in names]
    for one in pool:
        if catalogue.is_synthetic(one.corpus) or catalogue.is_clustered(one.corpus):
            raise InputError(
                f"dataset {one.name}: the `{CROSS_CORPUS}` protocol needs real audio with real labels, "
                "not synthetic speech or clusters"
            )
        if one.corpus.rare_labels:
            raise InputError(f"dataset {one.name}: the `{CROSS_CORPUS}` protocol takes no `rare_labels`")
    for one, other in combinations(pool, 2):
        if evidence := one.same_corpus(other):
            refuse_same_corpus(one.name, other.name, evidence)
    require_same_preprocessing({one.name: one.preprocessing() for one in pool})
    if known := {one.name: one.classes() for one in pool if one.classes()}:
        shared_classes(known, study.cross_corpus.classes)
    return names


def require_planned_data(corpus: CorpusSettings, part: str, digest: str) -> None:
    """A job that waited in a queue must not file newer audio or labels under an older fingerprint."""
    root = local_root(corpus)
    if digest and root and getattr(corpus_contents(corpus, root, SCRATCH), part) != digest:
        raise InputError(f"{corpus.manifest or root} has changed since this run was planned; run again")


def _refuse_misspelt_names(study: Study) -> None:
    """Nothing reads an unused name, so a mistake in it would lose a path or keep a dataset in silence."""
    named = {entry.dataset for entry in study.model_copy(update={"without": []}).entries()}
    named.update(*(study.measure(name).other_datasets() for name in study.measuring))
    named.update(pretraining_datasets(study))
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
