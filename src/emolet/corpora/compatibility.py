"""Whether datasets can be pooled. A study asks this before any work, so it imports nothing heavy."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from emolet.corpora.recording import some
from emolet.corpora.vocabulary import common_name
from emolet.errors import InputError

_MERGE = "Say which labels are the same with corpora.NAME.merge_labels, such as {joy: happy}"


def shared_classes(labels: Mapping[str, Iterable[str]], chosen: Sequence[str] | None = None) -> list[str]:
    """The common names of the `chosen` classes, or else of all that the datasets of `labels` share."""
    classes = {name: set(map(common_name, own)) for name, own in labels.items()}
    having = "".join(f"\n  {name}: {some(sorted(own), 20)}" for name, own in classes.items())
    for label in chosen or ():
        if lacking := [name for name, own in classes.items() if common_name(label) not in own]:
            raise InputError(
                f"config key cross_corpus.classes: there is no class '{label}' in {some(lacking)}. "
                f"{_MERGE}, or leave it out. The classes are:{having}"
            )
    shared = sorted(set(map(common_name, chosen)) if chosen else set.intersection(*classes.values()))
    if len(shared) < 2:
        found = f"only '{shared[0]}'" if shared else "none"
        raise InputError(
            f"the `cross_corpus` protocol needs two classes that all its datasets share, and has {found}. "
            f"{_MERGE}. The classes are:{having}"
        )
    return shared


def require_same_preprocessing(steps: Mapping[str, Mapping[str, Any]]) -> None:
    """`steps` holds what is known of each dataset's `Preprocessing`. A telephone line may differ."""
    for key in ("sample_rate", "speech", "trim_silence"):
        values = {name: own[key] for name, own in steps.items() if own.get(key) is not None}
        if len(set(values.values())) > 1:
            found = ", ".join(f"{str(value).lower()} for {name}" for name, value in values.items())
            # Resampling upwards would leave empty bands, by which a model can tell the corpora apart.
            wanted = f"`sample_rate: {min(values.values())}`" if key == "sample_rate" else f"the same `{key}`"
            raise InputError(
                f"the `cross_corpus` protocol needs all its datasets prepared alike, but {key} is {found}. "
                f"Give each of them {wanted} under `corpora`"
            )


def refuse_same_corpus(one: str, other: str, evidence: str) -> NoReturn:
    raise InputError(
        f"the `cross_corpus` protocol would test on {other} after training on {one}, but {evidence}. "
        "Keep one of them; under `grids`, the other can still have other protocols"
    )
