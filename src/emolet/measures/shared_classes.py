"""Which classes of two corpora are the same, although their names differ."""

from collections.abc import Iterable, Mapping

from emolet.corpora.vocabulary import fold_case

# Forms of one word only. Whether calm is neutral, or excited is happy, is for the user to say.
_FORMS = (
    ("anger", "angry"),
    ("boredom", "bored"),
    ("calmness", "calm"),
    ("contempt", "contemptuous"),
    ("disgust", "disgusted"),
    ("excitement", "excited"),
    ("fear", "fearful"),
    ("frustration", "frustrated"),
    ("happiness", "happy"),
    ("sadness", "sad"),
    ("surprise", "surprised"),
)
_NOUNS = {adjective: noun for noun, adjective in _FORMS}


def shared_classes(known: Iterable[str], foreign: Iterable[str], same: Mapping[str, str]) -> dict[str, str]:
    """For each `foreign` label that has one, its `known` label. Pairs in `same` hold in both directions."""
    known = list(known)
    by_meaning = {_meaning(label): label for label in known} | {fold_case(label): label for label in known}
    pairs = [(_meaning(one), _meaning(other)) for one, other in same.items()]
    pairs += [(other, one) for one, other in pairs]
    matches = {}
    for label in foreign:
        meaning = _meaning(label)
        names = [fold_case(label), meaning, *(other for one, other in pairs if one == meaning)]
        if found := [by_meaning[name] for name in names if name in by_meaning]:
            matches[label] = found[0]
    return matches


def _meaning(label: str) -> str:
    return _NOUNS.get(fold_case(label), fold_case(label))
