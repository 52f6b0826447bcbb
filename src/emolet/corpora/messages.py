"""Keeping the messages about a corpus short, however many clips they concern."""

import re
from collections import defaultdict
from collections.abc import Iterable

MOST_ALIKE = 3  # more messages of one kind are summed up

# What differs between messages of one kind. Many modules word these messages,
# so the kind is read from the text.
_DETAILS = (
    re.compile(r"(?<!\w)'.*?'(?!\w)"),
    re.compile(r" \((?:[^()]|\([^()]*\))*\)"),
    re.compile(r"^.*(?:\.[A-Za-z]\w{1,4}\b|(?= does not exist))"),  # paths, which may hold spaces
    re.compile(r"(?<!\S)\S*/\S*|\d[\d.,]*"),
)
_SUBJECT = re.compile(r"[^:]*?\.[A-Za-z]\w{1,4}\b(?: \(clip .*?\))?|'.*?'")


def some(names: Iterable[str], shown: int = 10, joint: str = ", ") -> str:
    """The first few of `names`, and the number of the others."""
    names = list(names)
    return joint.join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def quoted(names: Iterable[str]) -> str:
    """The first few different `names`, in quotes."""
    return some((f"'{name[:60]}'" for name in dict.fromkeys(names)), 5)


def sum_up(messages: Iterable[str]) -> list[str]:
    """Replace many messages of one kind with the first, their count and the next few places."""
    kinds = defaultdict(list)
    for message in messages:
        kind = message
        for detail in _DETAILS:
            kind = detail.sub("", kind)
        kinds[kind].append(message)
    summed = []
    for alike in kinds.values():
        if len(alike) <= MOST_ALIKE:
            summed += alike
        else:
            others = some(map(_subject, alike[1:]), 5)
            summed.append(f"{alike[0]}\n  {len(alike):,} like this, also {others}")
    return summed


def _subject(message: str) -> str:
    subject = re.search(r"row \d+", message) or _SUBJECT.search(message)
    return subject[0].strip() if subject else message
