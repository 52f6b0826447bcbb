"""Time the bootstrap intervals against a loop over scikit-learn's metrics.

Run `OMP_NUM_THREADS=1 python -m benchmarks.interval_speed`.
"""

from time import process_time

import numpy as np
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from emolet.evaluation.bootstrap import RESAMPLES, score_intervals

SYSTEMS, CLIPS, CLASSES, SPEAKERS, FOLDS = 100, 5_000, 7, 50, 10
# The whole loop would take hours. Every resample costs the same, so a sample is timed and scaled.
LOOPED_RESAMPLES = 200


def loop_seconds(labels: np.ndarray, predicted: np.ndarray, speakers: np.ndarray) -> float:
    generator = np.random.default_rng(0)
    clips_of = [np.flatnonzero(speakers == speaker) for speaker in range(SPEAKERS)]
    start = process_time()
    for _ in range(LOOPED_RESAMPLES):
        drawn = np.concatenate([clips_of[speaker] for speaker in generator.integers(SPEAKERS, size=SPEAKERS)])
        accuracy_score(labels[drawn], predicted[drawn])
        f1_score(labels[drawn], predicted[drawn], average="macro")
        balanced_accuracy_score(labels[drawn], predicted[drawn])
    return (process_time() - start) * SYSTEMS * RESAMPLES / LOOPED_RESAMPLES


def main(*_: object) -> None:
    generator = np.random.default_rng(0)
    labels = generator.integers(CLASSES, size=CLIPS)
    guesses = generator.integers(CLASSES, size=(SYSTEMS, CLIPS))
    systems = np.where(generator.random(guesses.shape) < 0.7, labels, guesses)
    clips = np.arange(CLIPS)
    speakers = clips % SPEAKERS

    print(f"{RESAMPLES:,} resamples, {SYSTEMS} systems, {CLIPS:,} clips, {CLASSES} classes, {FOLDS} folds")
    looped = loop_seconds(labels, systems[0], speakers)
    print(f"scikit-learn loop, scaled from {LOOPED_RESAMPLES} resamples of one system: {looped:,.0f} s")
    for name, units in {f"{SPEAKERS} speakers": speakers, "clips": clips}.items():
        start = process_time()
        for predicted in systems:
            score_intervals(labels, predicted, units=units, runs=units % FOLDS)
        seconds = process_time() - start
        print(f"emolet, resampling {name}: {seconds:.1f} s, {looped / seconds:,.0f} times as fast")


if __name__ == "__main__":
    main()
