"""From labels as typed to classes, and the checks that typed labels are classes and speakers are people."""

import re
from collections import Counter

from emolet.config.corpus import CorpusSettings
from emolet.config.settings import unknown
from emolet.corpora.recording import Listing, quoted, some
from emolet.corpora.vocabulary import NUMBER, class_key, fold_case, is_placeholder, plain_number, tidy, words
from emolet.errors import InputError

# Loaded by name where `clusters` is set, as readers are.
CLUSTERING_MODULE = "emolet.corpora.clustering"

_RATING = rf"{NUMBER}( ?%| ?/ ?\d+)?"
_RATING_HEADER = "rating|score|scale|likert|mos|arousal|valence|dominance|activation|intensity"
_CLASS_HEADER = "class|code|category|id"
_AS_CLASSES = "say so with --numeric-labels or the corpus's key `numeric_labels: true`"


def settle_labels(listing: Listing, settings: CorpusSettings) -> None:
    """Drop and merge labels as `settings` ask, and give each class its most frequent spelling."""
    typed = Counter(recording.label for recording in listing.recordings)
    # On a tie the order of rows must not decide; lower case sorts last, and wins.
    rarest_first = sorted(typed, key=lambda label: (typed[label], label))
    spelling = {class_key(label): tidy(label) for label in rarest_first}
    spellings = Counter(map(class_key, set(map(fold_case, typed))))
    spelling = {key: plain_number(label) if spellings[key] > 1 else label for key, label in spelling.items()}
    for key, named in (("merge_labels", settings.merge_labels), ("drop_labels", settings.drop_labels)):
        listing.errors += [
            f"{key}: {unknown('label', label, spelling.values())}"
            for label in named
            if class_key(label) not in spelling
        ]

    merged = {class_key(old): class_key(new) for old, new in settings.merge_labels.items()}
    spelling |= {class_key(new): tidy(new) for new in sorted(settings.merge_labels.values())}
    dropped = {class_key(label) for label in settings.drop_labels}
    classes = {}
    for label in typed:
        old = class_key(label)
        new = merged.get(old, old)
        if dropped.isdisjoint((old, new)):
            classes[label] = spelling[new]

    listing.recordings = [recording for recording in listing.recordings if recording.label in classes]
    for recording in listing.recordings:
        recording.label = classes[recording.label]


def check_names(listing: Listing, settings: CorpusSettings) -> None:
    """Check the labels, speakers and groups that are left after merging and dropping."""
    # A label that the user has merged into is meant.
    meant = {class_key(name) for name in (*settings.real_labels, *settings.merge_labels.values())}
    _require_names(listing, settings, meant)
    for role in ("speaker", "group"):
        _unite_numbers(listing, role)
    if listing.label_column and not settings.clusters:
        typed = dict.fromkeys(recording.label for recording in listing.recordings)
        labels = [label for label in typed if class_key(label) not in meant]
        where = f"{settings.manifest}: the labels in '{listing.label_column}'"
        _refuse_lists(listing, labels, where)
        if not settings.numeric_labels:
            _refuse_ratings(listing, labels, where)


def _require_names(listing: Listing, settings: CorpusSettings, real_labels: set[str]) -> None:
    """Every clip needs what others have: an unknown speaker could be on both sides of a split."""
    unknown = {}
    needed = ("speaker", "group", "part") if settings.clusters else ("label", "speaker", "group", "part")
    for role in needed:
        names = {getattr(recording, role) for recording in listing.recordings}
        meant = real_labels if role == "label" else set(map(class_key, settings.real_speakers))
        unknown[role] = {
            name for name in names if is_placeholder(name, role) and class_key(name) not in meant
        }
        # A column that nobody has filled in is as good as none.
        if role != "label" and unknown[role] == names:
            del unknown[role]
            for recording in listing.recordings:
                setattr(recording, role, "")

    complete, left_out = [], []
    for recording in listing.recordings:
        lacks = {role: name for role in unknown if (name := getattr(recording, role)) in unknown[role]}
        if not lacks:
            complete.append(recording)
        elif settings.drop_incomplete:
            left_out.append(recording.place)
        else:
            listing.errors.append(f"{recording.place} has {_describe_lack(lacks)}")
    listing.recordings = complete
    if left_out:
        listing.notes.append(f"drop_incomplete: {len(left_out):,} left out: {some(left_out, 5)}")


def _describe_lack(lacks: dict[str, str]) -> str:
    roles = " and no ".join("split" if role == "part" else role for role in lacks)
    advice = (
        "fill it in, or leave such clips out with --drop-incomplete or the corpus's key "
        "`drop_incomplete: true`"
    )
    for role, name in lacks.items():
        if name:
            key, thing = ("label", "a class") if role == "label" else ("speaker", f"one {role}")
            return (
                f"no {roles}, only the placeholder '{name}'; {advice}. If it really is {thing}, say so with "
                f"--real-{key}='{name}' or `real_{key}s: ['{name}']`"
            )
    return f"no {roles}; {advice}"


def _unite_numbers(listing: Listing, role: str) -> None:
    """Write `3` for `3.0` where a corpus spells the number in two ways."""
    names = {getattr(recording, role) for recording in listing.recordings}
    spellings = Counter(map(plain_number, names))
    plain = {name: plain_number(name) for name in sorted(names)}
    united = {name: number for name, number in plain.items() if number != name and spellings[number] > 1}
    for recording in listing.recordings:
        name = getattr(recording, role)
        setattr(recording, role, united.get(name, name))
    if united:
        listing.notes.append(f"The {role}s {quoted(united)} are read as {quoted(united.values())}")


def _refuse_lists(listing: Listing, labels: list[str], where: str) -> None:
    classes = set(map(class_key, {recording.label for recording in listing.recordings}))

    def is_list(label: str) -> bool:
        # `[laughter]` is a tag, and `sad, quiet` is a class unless `sad` is one too.
        if re.match(r"[\[{(]", label) and re.search(r"""[,:'"\d]""", label) and label[-1] in "]})":
            return True
        parts = [class_key(part) for part in re.split("[,;|]", label)]
        if len(parts) == 1 or re.fullmatch(NUMBER, label):
            return False
        are_numbers = all(re.fullmatch(rf"(.*[:=] ?)?{NUMBER}", part) for part in parts)
        return are_numbers or not classes.isdisjoint(parts)

    if lists := dict.fromkeys(filter(is_list, labels)):
        places = some((recording.place for recording in listing.recordings if recording.label in lists), 3)
        raise InputError(
            f"{where} hold lists or JSON, such as {next(iter(lists))[:80]!r}, in {places}. Give each row one "
            "class, and each span its own row with `start` and `end`, or choose another column with "
            "--column label=HEADER. To rename, leave out or keep one such label, use --merge, --drop or "
            "--real-label (the corpus's keys `merge_labels`, `drop_labels` and `real_labels`)"
        )


def _refuse_ratings(listing: Listing, labels: list[str], where: str) -> None:
    numbers = sorted(label for label in labels if re.fullmatch(_RATING, label))
    if len(numbers) <= len(labels) / 2:
        return
    plain = set(map(plain_number, numbers))
    whole = all(re.fullmatch(r"[-+]?\d+", number) for number in plain)
    header = words(listing.label_column)
    rated = any(re.fullmatch(_RATING_HEADER, word) for word in header)
    if whole and any(re.fullmatch(_CLASS_HEADER, word) for word in header):
        return
    # Programs count classes from 0 or pad them with zeros. Scales start at 1 or below 0, and have more steps.
    coded = ("0" in plain and all(len(n) == 1 for n in plain)) or any(re.match(r"0\d", n) for n in plain)
    few = len(plain) <= 2 or plain in ({"1", "2", "3"}, {"-1", "0", "1"})
    if not whole or rated or not (coded or few):
        raise InputError(
            f"{where} {'may be' if whole else 'are'} ratings, not classes: {quoted(numbers)}. Choose a "
            "column of classes with --column label=HEADER, or sort the values into classes with --merge "
            "VALUE=CLASS (the corpus's keys `columns` and `merge_labels`). If each number is a class, "
            f"{_AS_CLASSES}"
        )
    if len(plain) > 2:
        listing.warnings.append(
            f"{where} are numbers, and are read as classes without an order, not as ratings; "
            f"if that is meant, {_AS_CLASSES}"
        )
