import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit
from sklearn.metrics import f1_score

from emolet.evaluation.bootstrap import Interval, difference_intervals, score_intervals, verdict
from emolet.evaluation.metrics import METRICS, scores
from tests.evaluation.simulation import Design, draw, measure, truth


def drawn(seed=0, **design):
    labels, systems, speakers, runs = draw(Design(**design), np.random.default_rng(seed))
    return np.vstack([labels, systems, speakers, runs])


def bounds(columns, resamples=2000):
    """[score or difference, metric, value or low or high]"""
    labels, one, other, units, runs = columns
    options = {"units": units, "runs": runs, "resamples": resamples}
    found = [score_intervals(labels, one, **options), difference_intervals(labels, one, other, **options)]
    return np.array([list(intervals.values()) for intervals in found])


def widths(columns):
    return np.diff(bounds(columns)[..., 1:])


def standard_error(interval, clusters):
    value, _, high = interval
    return (logit(high) - logit(value)) * value * (1 - value) / stats.t.ppf(0.975, clusters - 1)


@pytest.mark.parametrize("seeds", [5, 15], ids=["one repeat", "three repeats"])
def test_intervals_cover_the_truth_and_equal_systems_rarely_differ(seeds):
    coverage, false_differences = measure(Design(seeds=seeds), resamples=200)
    assert ((coverage >= 0.92) & (coverage <= 0.98)).all()
    assert (false_differences <= 0.06).all()


def test_the_simulation_converges_to_its_stated_truth():
    labels, predicted, *_ = np.hstack([drawn(seed) for seed in range(300)])
    assert scores(labels, predicted) == pytest.approx(truth(Design()), abs=0.005)


def test_a_real_difference_is_found():
    labels, one, other, units, runs = drawn(run=0.05, speaker_by_system=0.05)
    better = np.where(np.random.default_rng(0).random(len(labels)) < 0.6, labels, one)
    assert verdict(difference_intervals(labels, better, other, units=units, runs=runs)["uar"]) == "better"
    assert verdict(difference_intervals(labels, other, better, units=units, runs=runs)["uar"]) == "worse"


def test_resampling_speakers_agrees_with_a_loop_over_scikit_learn():
    labels, predicted, _, speakers, runs = drawn(protocol="official", folds=1, seeds=1)
    count = speakers.max() + 1
    draws = np.random.default_rng(1).multinomial(count, np.full(count, 1 / count), 500)
    looped = [f1_score(labels, predicted, average="macro", sample_weight=row[speakers]) for row in draws]
    found = score_intervals(labels, predicted, units=speakers, runs=runs)["macro_f1"]
    assert standard_error(found, count) == pytest.approx(np.std(looped) * (1 - 1 / count) ** -0.5, rel=0.08)


def test_resampling_clips_gives_the_binomial_error():
    labels = np.arange(400) % 4
    predicted = np.where(np.arange(400) < 300, labels, (labels + 1) % 4)
    found = score_intervals(labels, predicted, units=np.arange(400), runs=np.zeros(400))["accuracy"]
    assert standard_error(found, 400) == pytest.approx(stats.sem(labels == predicted), rel=0.02)


def test_one_repeat_of_equal_folds_gives_the_paired_t_interval():
    labels, speakers = np.arange(400) % 2, np.arange(400) // 40
    runs = speakers // 2
    right = np.random.default_rng(0).random((2, 400)) < [
        np.array([0.9, 0.5, 0.7, 0.95, 0.6])[runs],
        [0.6] * 400,
    ]
    found = difference_intervals(labels, *np.where(right, labels, 1 - labels), units=speakers, runs=runs)
    expected = stats.ttest_rel(*right.reshape(2, 5, -1).mean(-1)).confidence_interval()
    assert found["accuracy"][1:] == pytest.approx(tuple(expected), abs=0.005)


@pytest.mark.parametrize("seeds", [5, 15])
def test_repeating_each_clip_within_its_speaker_changes_nothing(seeds):
    columns = drawn(seeds=seeds)
    np.testing.assert_allclose(bounds(np.repeat(columns, 10, axis=1)), bounds(columns))


@pytest.mark.parametrize(
    "design", [{"protocol": "official", "folds": 1, "seeds": 1}, {"seeds": 1}, {"run": 0.4}]
)
def test_copying_seeds_does_not_shrink_intervals(design):
    columns = drawn(**design)
    copies = np.hstack([columns + np.array([[0], [0], [0], [0], [5 * copy]]) for copy in range(10)])
    before = widths(columns)
    measured = ~np.isnan(before)
    assert measured[0].all()
    np.testing.assert_allclose(widths(copies)[measured], before[measured])


def test_runs_that_disagree_widen_the_interval():
    steady, erratic = (widths(drawn(protocol="official", folds=1, run=run)) for run in (0, 0.6))
    assert (erratic > 2 * steady).all()


def test_one_run_gives_scores_an_interval_but_differences_none():
    score, difference = widths(drawn(seeds=1))
    assert (score > 0).all()
    assert np.isnan(difference).all()


def test_data_that_never_vary_give_no_interval():
    labels, one, _, units, runs = drawn()
    assert np.isnan(widths([labels, labels, labels, units, runs])).all()
    assert np.isnan(widths([labels, one, labels, 0 * units, runs])).all()


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.01, 0.3, "better"), (-0.3, -0.01, "worse"), (0, 0.3, "cannot tell"), (np.nan, np.nan, "cannot tell")],
)
def test_verdicts_come_from_the_bounds_alone(low, high, expected):
    assert verdict(Interval(0.2, low, high)) == expected


@pytest.mark.filterwarnings("error")
@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 5), min_size=1, max_size=40))
def test_any_data_give_ordered_bounds_whatever_the_order_of_rows(rows):
    columns = np.array(rows).T
    found = bounds(columns, resamples=100)
    np.testing.assert_array_equal(found, bounds(columns[:, ::-1], resamples=100))
    one, other = ([scores(columns[0], row)[metric] for metric in METRICS] for row in columns[1:3])
    np.testing.assert_allclose(found[..., 0], [one, np.subtract(one, other)], atol=1e-12)
    for floor, intervals in zip((0, -1), found, strict=True):
        for value, low, high in intervals:
            assert np.isnan([low, high]).all() or (floor <= low <= value <= high <= 1 and low < high)
