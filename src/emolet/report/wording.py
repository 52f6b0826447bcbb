"""How numbers and names are put in words, so that all tables and figures agree."""

from collections.abc import Iterable, Sequence
from math import isnan

import pandas as pd

from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Comparison

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro F1", "uar": "UAR"}
# As headings, in the order in which tables show them.
METRIC_HEADINGS = {"accuracy": "Accuracy", "uar": "UAR", "macro_f1": "Macro F1"}
DAGGER = "†"
NOT_MEASURED = "not measured"


def percent(fraction: float) -> str:
    """Such as `71.2` for 0.712, or nothing for NaN."""
    return "" if isnan(fraction) else f"{100 * fraction:.1f}"


def score_text(score: Interval, sign: str = "") -> str:
    """Such as `71.2 [63.0, 78.2]`, in percent."""
    if isnan(score.value):
        return "none"
    # A bound keeps the sign of its zero, since a verdict rests on it.
    value, low, high = f"{100 * score.value:{sign}z.1f}", *(f"{100 * end:{sign}.1f}" for end in score[1:])
    return true_minus(f"{value} [no interval]" if isnan(score.low) else f"{value} [{low}, {high}]")


def true_minus(numbers: str) -> str:
    """Formatted numbers, with minus signs in place of hyphens."""
    return numbers.replace("-", "\N{MINUS SIGN}")


def difference_text(difference: Interval) -> str:
    """Such as `+1.2 [+0.3, +2.1]`, in points."""
    return score_text(difference, "+")


def counted(number: int, noun: str) -> str:
    """Such as `1 seed` or `1,200 clips`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Such as `a, b and c`, or `a, b and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def item_name(stem: str, comparison: Comparison) -> str:
    """The file name of a table or figure that each comparison has."""
    return f"{stem}_{comparison.dataset}_{comparison.protocol}"


def marked(comparison: Comparison, system: str) -> str:
    """The system's display name, with a dagger if any of its cells diverged."""
    return comparison.name(system) + (DAGGER if comparison.diverged(system) else "")


def all_named(comparison: Comparison, systems: Iterable[str], most: int = 6) -> str:
    """The systems' display names, `listed`."""
    return listed([comparison.name(system) for system in systems], most)


def formatted(numbers: pd.Series, spec: str) -> pd.Series:
    """Each number by a format specification such as `.2f`, and nothing for a missing one."""
    return numbers.map(lambda number: "" if pd.isna(number) else true_minus(format(number, spec)))


def score_texts(rows: pd.DataFrame, name: str = "accuracy") -> list[str]:
    """The `score_text` of each row's columns `name`, `name`_low and `name`_high."""
    return [score_text(Interval(*row)) for row in rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()]
