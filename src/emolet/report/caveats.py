"""The notes under tables: what scores rest on, and how far scores and verdicts can be trusted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from emolet.config.cross_corpus import CROSS_CORPUS
from emolet.evaluation.bootstrap import BETTER, verdict
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import FEWEST_CLIPS, difference_of
from emolet.evaluation.mcnemar import mcnemar_rows
from emolet.evaluation.summaries import score_row
from emolet.report.wording import DAGGER, all_named, counted, listed

# The built-in recipes were tuned on the validation sets of these, and folds rotate over all their clips.
_DEVELOPMENT_CORPORA = ("emodb", "ravdess")
_KINDS = {
    "synthetic": "is synthetic: its scores say nothing of real speech",
    "simulated": "went through a simulated telephone channel, not a real one",
    "clustered": "has clusters of its own features as labels: they are no emotions",
}
_LEVEL = 0.05


class Caveat(str):
    """A note on a comparison as a whole. Each table's files repeat it, and the page states it once."""


def caveats(comparison: Comparison, systems: Iterable[str] = ()) -> list[str]:
    """The notes under a table of these systems: the kind of corpus, unequal data, and cells that diverged."""
    systems = list(systems)
    notes = corpus_caveats(comparison) + advantages(comparison, systems)
    if lost := list(filter(comparison.diverged, systems)):
        counts = ", ".join(
            f"{comparison.name(name)} {comparison.diverged(name)} of {len(comparison.seeds(name))}"
            for name in lost
        )
        notes.append(
            Caveat(f"{DAGGER} Diverged cells on {comparison.title}, which are in no score: {counts}.")
        )
    return notes


def corpus_caveats(comparison: Comparison) -> list[str]:
    """The `dataset_caveats`, after the training corpora and the classes of the protocol `cross_corpus`."""
    if comparison.protocol != CROSS_CORPUS:
        return dataset_caveats(comparison)
    sources = listed([comparison.dataset_name(name) for name in comparison.trained_on], 12)
    note = (
        f"{comparison.dataset_name(comparison.dataset)} is tested after training on {sources}, "
        f"over the classes {listed(list(comparison.classes), 12)}."
    )
    return [Caveat(note), *dataset_caveats(comparison)]


def dataset_caveats(comparison: Comparison) -> list[str]:
    """Notes that a dataset is not real speech with emotion labels, or that recipes were tuned on it."""
    dataset = comparison.dataset_name(comparison.dataset)
    remarks = [f"{dataset} {long}." for key, long in _KINDS.items() if comparison.identity[key]]
    if comparison.first.reader in _DEVELOPMENT_CORPORA:
        remarks.append(
            f"{dataset} is a development corpus: the built-in recipes were tuned on its "
            "validation sets, so its scores may flatter them."
        )
    return list(map(Caveat, remarks))


def advantages(comparison: Comparison, systems: Iterable[str]) -> list[str]:
    """Which of these systems learn from more than the training set."""
    adapted, pretrained, refitted, degraded = [], [], [], []
    systems = list(filter(comparison.finished, systems))
    for system in systems:
        settings = comparison.settings(system)
        if comparison.adapted(system):
            adapted.append(system)
        if "encoder" in settings["frontend"] | settings["model"]:
            pretrained.append(system)
        if settings["model"].get("refit"):
            refitted.append(system)
        if comparison.trained_on_degraded_audio(system):
            degraded.append(system)
    remarks = {
        "Adapted to unlabelled clips of each test speaker, and so ranked apart": adapted,
        "Pretrained on other speech, which may include any public corpus": pretrained,
        "Pretrained without labels": [
            f"{comparison.name(system)} ({_pretraining_data(comparison, system)})"
            for system in systems
            if comparison.pretrained(system)
        ],
        "Heard this corpus in pretraining, so the scores do not hold for new speakers": list(
            filter(comparison.heard_in_pretraining, systems)
        ),
        "Fitted again on the training and validation sets together": refitted,
        "Trained with added noise, echo or narrow channels": degraded,
    }
    return [
        Caveat(f"{remark}: {all_named(comparison, names, 12)}.") for remark, names in remarks.items() if names
    ]


def _pretraining_data(comparison: Comparison, system: str) -> str:
    card = comparison.settings(system)["frontend"]["card"]
    heard = [comparison.dataset_name(corpus["dataset"]) for corpus in card["heard"]]
    return f"on {listed(heard)}, taught by {card['teacher']}"


def pair_notes(comparison: Comparison, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """All the notes under a table with a verdict for each of these pairs."""
    both_ways = [*pairs, *((other, system) for system, other in pairs)]
    wins = [pair for pair in both_ways if verdict(difference_of(comparison, *pair).accuracy) == BETTER]
    notes = uncorrected(len(pairs)) + unconfirmed(comparison, wins)
    if unequal := [system for system, other in pairs if comparison.seeds(system) != comparison.seeds(other)]:
        notes.append(
            f"Run with other seeds than their counterpart: {all_named(comparison, unequal)}. A difference "
            "uses only those that both finished, so it is not the gap between the two scores."
        )
    return notes


def uncorrected(pairs: int) -> list[str]:
    """The note under verdicts on so many pairs of systems."""
    note = (
        f"The verdicts come from {pairs} pairs, and are not corrected for that number: in each metric, "
        "about one in twenty pairs of equal systems is called different."
    )
    return [note] if pairs > 1 else []


def unconfirmed(comparison: Comparison, wins: Iterable[tuple[str, str]]) -> list[str]:
    """The note on those (winner, loser) in accuracy that are within the noise of single clips.

    A few speakers can agree by chance, and then give a narrower interval than their clips would.
    """
    # McNemar sees the first repeat alone, so it cannot speak against the evidence of more.
    wins = [
        pair for pair in wins if max(comparison.seeds(pair[0]) + comparison.seeds(pair[1])) < comparison.folds
    ]
    if not wins:
        return []
    tests = mcnemar_rows(comparison)
    weak = set(map(frozenset, tests[tests["p"] > _LEVEL][["system", "other"]].to_numpy()))
    names = [
        " over ".join(map(comparison.name, pair)) for pair in dict.fromkeys(wins) if frozenset(pair) in weak
    ]
    note = f"Weak in accuracy, since McNemar's test does not confirm them (p > {_LEVEL}): {listed(names)}."
    return [note] if names else []


def basis(comparison: Comparison, systems: Sequence[str]) -> str:
    """Sentences on what the scores rest on. One that holds for only some systems names them."""
    systems_by_remark: dict[str, list[str]] = {}
    for system in systems:
        for remark in _remarks(score_row(comparison, system)):
            systems_by_remark.setdefault(remark, []).append(system)
    of_all = [f"{remark}." for remark, own in systems_by_remark.items() if len(own) == len(systems)]
    of_some = [
        f"{remark} ({all_named(comparison, own)})."
        for remark, own in systems_by_remark.items()
        if len(own) < len(systems)
    ]
    return " ".join(of_all + of_some)


def _remarks(row: dict[str, Any]) -> Iterator[str]:
    cells, folds = row["seeds"] + row["diverged"], row["folds"]
    yield f"{counted(cells, 'seed')} over {counted(folds, 'fold')}"
    if row["partial_round"]:
        yield f"A partial repeat: {'some clips are untested' if cells < folds else 'clips count unequally'}"
    if row["diverged"]:
        yield f"{row['diverged']} of {counted(cells, 'cell')} diverged"
    if not row["seeds"]:
        return
    runs = f" and {row['seeds']} runs" if row["seeds"] > 1 else ""
    yield f"Intervals resample {row['units']} {row['resampled']}{runs}"
    if row["resampled"] == "clips":
        yield "The test has one speaker or group, or names none, so they say nothing of other speakers"
    if row["seeds"] == 1:
        yield "With one run, the variation between training runs is unknown"
    if row["rare_class"]:
        yield (
            f"UAR and F1 have no interval: a class has under {FEWEST_CLIPS} test clips, or one speaker "
            "or group"
        )
    elif any(pd.isna(row[f"{metric}_low"]) for metric in ("accuracy", "macro_f1")):
        yield "A score that is the same in every resample has no interval"
