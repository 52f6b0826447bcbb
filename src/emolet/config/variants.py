"""A system's name may end in a recipe and a learning rate: `lfst+paper+lr0.001`."""

import re
from typing import Literal, NamedTuple, get_args

Recipe = Literal["default", "clean", "robust", "paper"]

_SUFFIXES = re.compile(
    rf"(.+?)(?:\+({'|'.join(get_args(Recipe))}))?(?:\+lr([0-9.]+(?:e-?[0-9]+)?))?", re.DOTALL
)


class Variant(NamedTuple):
    base: str
    recipe: str | None
    rate: str | None


def variant(name: str) -> Variant:
    parts = _SUFFIXES.fullmatch(name)
    return Variant(*parts.groups()) if parts else Variant(name, None, None)
