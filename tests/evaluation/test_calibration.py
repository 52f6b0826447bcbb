import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.calibration import calibration_curve

from emolet.evaluation.calibration import (
    calibration_scores,
    corrected_by_other_folds,
    correction,
    coverage_rows,
    rival_temperature,
)
from emolet.report.result_tables import write_tables
from tests.evaluation.study import write_study

CLASSES = np.array(list("abcdef"))


def drawn(clips, spread=3.0, seed=0):
    """Logits, and labels that follow their probabilities."""
    random = np.random.default_rng(seed)
    logits = spread * random.standard_normal((clips, len(CLASSES)))
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(1)


def predictions(logits, targets):
    table = pd.DataFrame(softmax(logits, 1), columns="p_" + CLASSES)
    names = table.index.astype(str)
    return table.assign(seed=table.index % 5, clip_id=names, speaker=(table.index % 10).astype(str)).assign(
        label=CLASSES[targets], predicted=CLASSES[logits.argmax(1)]
    )


@pytest.mark.parametrize("factor", [0.4, 2.5])
def test_the_temperature_that_made_the_labels_is_found(factor):
    logits, targets = drawn(5000)
    assert rival_temperature(factor * logits, targets) == pytest.approx(factor, rel=0.05)
    assert correction(predictions(factor * logits, targets)) == pytest.approx(factor, rel=0.05)


def test_classes_that_are_never_confused_do_not_lower_the_confidence():
    logits, targets = np.tile([1.0, 0], (30, 1)), np.zeros(30, int)
    for given in (logits, np.c_[logits, np.full((30, 5), -20)]):
        confidence = softmax(given / rival_temperature(given, targets), 1).max()
        assert confidence == pytest.approx(30.5 / 31, abs=1e-3)  # Jeffreys' estimate


def test_the_calibration_error_agrees_with_scikit_learns_curve():
    logits, targets = drawn(2000)
    tested = predictions(2 * logits, targets)
    confidence = softmax(2 * logits, 1).max(1)
    accuracy, mean = calibration_curve(logits.argmax(1) == targets, confidence, n_bins=15, strategy="uniform")
    sizes = np.histogram(confidence, 15, (0, 1))[0]
    expected = np.average(np.abs(accuracy - mean), weights=sizes[sizes > 0])
    assert calibration_scores(tested)["ece"] == pytest.approx(expected) and expected > 0.1
    assert calibration_scores(corrected_by_other_folds(tested))["ece"] < 0.03


def test_a_folds_labels_have_no_say_in_its_calibration_even_through_another_repeat():
    once = predictions(*drawn(300))
    tested = pd.concat([once, once.assign(seed=5 + once.index // 60)], ignore_index=True)
    in_fold = tested["clip_id"].isin(once["clip_id"][once["seed"] == 0])
    before, after = map(
        corrected_by_other_folds, (tested, tested.assign(label=tested["label"].mask(in_fold, "a")))
    )
    same = (before["p_a"] == after["p_a"]).groupby(before["seed"]).all()
    assert same[0] and not same[1]
    assert corrected_by_other_folds(once.assign(seed=0)) is None


def test_a_class_that_a_cell_lacks_corrects_nothing():
    tested = predictions(*drawn(500))
    stranger = tested[:20].assign(label="z")
    assert correction(pd.concat([tested, stranger])) == correction(tested) != correction(stranger) == 1


def test_coverage_counts_the_predictions_that_reach_each_confidence():
    logits, targets = drawn(400, spread=0.8)
    tested = predictions(logits, targets)
    rows = coverage_rows(tested.set_index("clip_id"), tested).set_index("min_confidence")
    sure = softmax(logits, 1).max(1) >= 0.5
    assert rows.loc[0.5, "coverage"] == sure.mean()
    assert rows.loc[0.5, "accuracy"] == pytest.approx((logits.argmax(1) == targets)[sure].mean())
    assert rows.loc[0.5, "accuracy_low"] < rows.loc[0.5, "accuracy"] < rows.loc[0.5, "accuracy_high"]
    assert rows.loc[0.95, "clips"] == 0 and np.isnan(rows.loc[0.95, "accuracy"])


def test_the_result_files_leave_out_a_system_that_diverged(tmp_path):
    cells = write_study(tmp_path, {"good": 0.8, "lost": 0.8}, diverged=[("lost", seed) for seed in range(5)])
    write_tables(cells, tmp_path)
    rows = pd.read_csv(tmp_path / "calibration.csv").set_index(["system", "calibration"])
    assert list(rows.index) == [("good", "validation"), ("good", "other_folds")]
    assert rows["ece"].iloc[0] == pytest.approx(1 - rows["accuracy"].iloc[0])  # It was always certain.
    assert set(pd.read_csv(tmp_path / "coverage.csv")["system"]) == {"good"}
