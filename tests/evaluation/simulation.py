"""Studies whose truth is known, to measure the coverage of the intervals.

Run `python -m tests.evaluation.simulation` for the coverage in docs/methods/evaluation.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from emolet.evaluation.bootstrap import CANNOT_TELL, difference_intervals, score_intervals, verdict
from emolet.evaluation.metrics import METRICS

CLASS_SHARES = np.array([0.35, 0.3, 0.2, 0.15])
CLASS_SKILLS = np.array([0.3, 0.0, -0.3, 0.0])


@dataclass(frozen=True)
class Design:
    """Two equal systems. Skill and effects are on the probit scale; effects are standard deviations."""

    protocol: str = "speaker"
    folds: int = 5
    seeds: int = 5
    skill: float = 0.7
    speaker: float = 0.3
    speaker_by_system: float = 0.15
    run: float = 0.15


DESIGNS = {
    "one repeat of 5 folds": Design(),
    "one repeat of 10 folds": Design(folds=10, seeds=10),
    "three repeats of 5 folds": Design(seeds=15),
    "three repeats of 10 folds": Design(folds=10, seeds=30),
    "3 of 5 folds": Design(seeds=3),
    "7 seeds over 5 folds": Design(seeds=7),
    "`random`, one repeat of 10 folds": Design("random", folds=10, seeds=10),
    "`official`, 5 seeds": Design("official", folds=1),
    "one repeat, no run effect": Design(run=0),
    "one repeat, run effect 0.4": Design(run=0.4),
    "three repeats, run effect 0.4": Design(seeds=15, run=0.4),
    "one repeat, accuracy 94%": Design(skill=1.65),
    "`official`, 3 seeds, run effect 0.4": Design("official", folds=1, seeds=3, run=0.4),
    "`official`, 2 seeds": Design("official", folds=1, seeds=2),
}
# The part of a clip's noise that is its difficulty, and so recurs in every system and run.
CLIP_EFFECT = 0.7


def draw(design, generator):
    """Labels, both systems' predictions, speakers and seeds, one value a prediction."""
    speakers = generator.integers(10, 25)
    speaker = np.repeat(np.arange(speakers), generator.integers(30, 61, speakers))
    label = generator.choice(len(CLASS_SHARES), len(speaker), p=CLASS_SHARES)
    unit = speaker if design.protocol == "speaker" else np.arange(len(speaker))
    tested = []
    for seed in range(design.seeds):
        if seed % design.folds == 0:
            fold = generator.permutation(unit.max() + 1)[unit] % design.folds
        tested.append(np.flatnonzero(fold == seed % design.folds))
    clip = np.concatenate(tested)
    run = np.repeat(np.arange(design.seeds), [len(clips) for clips in tested])

    ease = design.skill + CLASS_SKILLS[label] + generator.normal(0, design.speaker, speakers)[speaker]
    ease = (ease + generator.normal(0, CLIP_EFFECT, len(label)))[clip]
    ease = ease + generator.normal(0, design.speaker_by_system, (2, speakers))[:, speaker[clip]]
    ease += generator.normal(0, design.run, (2, design.seeds))[:, run]
    ease += generator.normal(0, np.sqrt(1 - CLIP_EFFECT**2), ease.shape)
    mistake = generator.integers(1, len(CLASS_SHARES), ease.shape) * (ease < 0)
    return label[clip], (label[clip] + mistake) % len(CLASS_SHARES), speaker[clip], run


def truth(design):
    """The metrics over all possible speakers and runs, in closed form."""
    spread = np.sqrt(1 + design.speaker**2 + design.speaker_by_system**2 + design.run**2)
    recall = ndtr((design.skill + CLASS_SKILLS) / spread)
    hits, misses = CLASS_SHARES * recall, CLASS_SHARES * (1 - recall)
    predicted = hits + (misses.sum() - misses) / (len(CLASS_SHARES) - 1)
    f1 = 2 * hits / (CLASS_SHARES + predicted)
    return {"accuracy": hits.sum(), "macro_f1": f1.mean(), "uar": recall.mean()}


def measure(design, repeats=2000, resamples=500):
    """For each metric: how often the interval covers the truth, and how often equal systems "differ"."""
    generator = np.random.default_rng(0)
    true = truth(design)
    covered, different = [], []
    for _ in range(repeats):
        labels, (one, other), speakers, seeds = draw(design, generator)
        options = {"units": speakers, "runs": seeds, "resamples": resamples}
        found = score_intervals(labels, one, **options)
        covered.append([found[metric].low <= true[metric] <= found[metric].high for metric in METRICS])
        found = difference_intervals(labels, one, other, **options)
        different.append([verdict(found[metric]) != CANNOT_TELL for metric in METRICS])
    return np.mean(covered, 0), np.mean(different, 0)


def main():
    print("| design | coverage, % | false differences, % |\n|---|---|---|")
    for name, design in DESIGNS.items():
        shares = [" / ".join(f"{100 * share:.1f}" for share in row) for row in measure(design)]
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
