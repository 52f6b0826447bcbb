"""How numbers, datasets and their caveats are put in words, so that all tables and figures agree."""

from collections.abc import Iterable, Sequence
from math import isnan

from emolet.corpora.builtin import CORPORA
from emolet.evaluation.bootstrap import Interval
from emolet.evaluation.comparisons import Contest

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro F1", "uar": "UAR"}
PROTOCOLS = {
    "speaker": "training and test share no speaker or group",
    "random": "a speaker can be in both training and test",
    "official": "the corpus's own lists",
}
# The built-in recipes were tuned on the validation parts of these, and folds rotate over all their clips.
DEVELOPMENT_CORPORA = ("emodb", "ravdess")
DAGGER = "†"
_KINDS = {
    "synthetic": ("synthetic", "is synthetic: its scores say nothing of real speech"),
    "simulated": ("simulated telephone", "went through a simulated telephone channel, not a real one"),
    "clustered": ("cluster labels", "has clusters of its own features as labels: they are no emotions"),
}


def percent(fraction: float) -> str:
    return "" if isnan(fraction) else f"{100 * fraction:.1f}"


def score_text(score: Interval, sign: str = "") -> str:
    """Such as `71.2 [63.0, 78.2]`, in percent."""
    if isnan(score.value):
        return "none"
    # A bound keeps the sign of its zero, since a verdict rests on it.
    value, low, high = f"{100 * score.value:{sign}z.1f}", *(f"{100 * end:{sign}.1f}" for end in score[1:])
    return f"{value} [no interval]" if isnan(score.low) else f"{value} [{low}, {high}]"


def difference_text(difference: Interval) -> str:
    """Such as `+1.2 [-3.0, +5.4]`, in points."""
    return score_text(difference, "+")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Such as `a, b and c`, or `a, b and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def dataset_title(contest: Contest) -> str:
    """Such as `demo (synthetic)`."""
    kinds = [short for key, (short, _) in _KINDS.items() if contest.identity[key]]
    return f"{contest.dataset} ({', '.join(kinds)})" if kinds else contest.dataset


def other_title(dataset: str, contests: Sequence[Contest]) -> str:
    """The title of a dataset that need not be among the contests. The demo says what it is in any case."""
    known = [dataset_title(contest) for contest in contests if contest.dataset == dataset]
    return known[0] if known else f"{dataset} (synthetic)" if dataset == "demo" else dataset


def contest_title(contest: Contest) -> str:
    """Such as `demo (synthetic), protocol speaker`."""
    return f"{dataset_title(contest)}, protocol {contest.protocol}"


def clip_credit(contest: Contest) -> str:
    """What ends the caption of a figure that shows a clip of a built-in corpus."""
    facts = None if contest.first.synthetic else CORPORA.get(contest.first.reader)
    return f" From {facts.title} ({facts.credit}; {facts.licence})." if facts else ""


def item_name(stem: str, contest: Contest) -> str:
    """The file name of a table or figure that each contest has."""
    return f"{stem}_{contest.dataset}_{contest.protocol}"


def corpus_caveats(contest: Contest) -> list[str]:
    remarks = [f"{contest.dataset} {long}." for key, (_, long) in _KINDS.items() if contest.identity[key]]
    if contest.first.reader in DEVELOPMENT_CORPORA:
        remarks.append(
            f"{contest.dataset} is a development corpus: the built-in recipes were tuned on its "
            "validation parts, so its scores may flatter them."
        )
    return remarks


def advantages(contest: Contest, systems: Iterable[str]) -> list[str]:
    """Which of these systems learn from more than the training part."""
    pretrained, refitted, degraded = [], [], []
    for system in filter(contest.finished, systems):
        settings = contest.settings(system)
        pretrained += [system] * ("encoder" in settings["frontend"] | settings["model"])
        refitted += [system] * bool(settings["model"].get("refit"))
        degraded += [system] * contest.trained_on_degraded_audio(system)
    remarks = {
        "Pretrained on other speech, which may include any public corpus": pretrained,
        "Fitted again on the training and validation parts together": refitted,
        "Trained with added noise, echo or narrow channels": degraded,
    }
    return [f"{remark}: {listed(names)}." for remark, names in remarks.items() if names]


def caveats(contest: Contest, systems: Iterable[str] = ()) -> list[str]:
    """The notes under a table of these systems: the kind of corpus, unequal data, and cells that diverged."""
    systems = list(systems)
    lost = [
        f"{system} {diverged} of {len(contest.seeds(system))}"
        for system in systems
        if (diverged := contest.diverged(system))
    ]
    note = f"{DAGGER} Diverged cells on {contest_title(contest)}, which are in no score: {', '.join(lost)}."
    return corpus_caveats(contest) + advantages(contest, systems) + [note] * bool(lost)


def marked(contest: Contest, system: str) -> str:
    """The system's name, with a dagger if any of its cells diverged."""
    return system + DAGGER * bool(contest.diverged(system))
