from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from emolet.descriptors.formants import predictor_poles
from emolet.descriptors.pitch import best_path
from emolet.descriptors.summary import segment_statistics

SEEDS = st.integers(0, 2**32)


@given(SEEDS, st.integers(1, 7))
def test_no_path_is_better_than_the_best(seed, frames):
    random = np.random.default_rng(seed)
    gains, costs = random.random((3, frames)), random.random((3, 3, frames - 1))
    gains[1:][random.random((2, frames)) < 0.2] = -np.inf

    def total(path):
        return gains[path, range(frames)].sum() - costs[path[:-1], path[1:], range(frames - 1)].sum()

    assert tuple(best_path(gains, costs)) == max(product(range(3), repeat=frames), key=total)


@given(SEEDS, st.integers(0, 2))
def test_poles_are_the_roots(seed, real_pairs):
    random = np.random.default_rng(seed)
    angles = (np.arange(5 - real_pairs) + random.uniform(0.2, 0.8, (30, 5 - real_pairs))) * np.pi / 5
    pairs = random.uniform(0.5, 0.999, angles.shape) * np.exp(1j * angles)
    real = np.linspace(-0.8, 0.8, 2 * real_pairs) + random.uniform(-0.15, 0.15, (30, 2 * real_pairs))
    roots = np.hstack([pairs, pairs.conj(), real])
    found = predictor_poles(-np.array([np.poly(row).real[1:] for row in roots]))
    assert np.abs(found[:, :, None] - roots[:, None]).min(1).max() < 1e-3


@given(SEEDS, st.integers(1, 4))
def test_segment_statistics_leave_out_frames_that_do_not_count(seed, segments):
    random = np.random.default_rng(seed)
    track = 40 + random.standard_normal(240).cumsum()
    track[random.random(240) < 0.3] = np.nan
    found = segment_statistics(track[None], segments, np.zeros(1))[:, 0]
    changes = np.abs(np.diff(track, prepend=np.nan)).reshape(segments, -1)
    for ours, part, change in zip(found.T, track.reshape(segments, -1), changes, strict=True):
        frames = np.flatnonzero(~np.isnan(part))
        kept = part[frames]
        assert_allclose(
            ours[:6], [kept.mean(), kept.std(), np.nanmean(change), kept.min(), kept.max(), np.ptp(kept)]
        )
        assert_allclose(ours[6], np.polyfit(frames / 100, kept, 1)[0], rtol=0.02)


def test_a_segment_without_frames_rests_at_the_mean_or_the_neutral_value():
    tracks = np.array([[2, 4, np.nan, np.nan], [np.nan] * 4])
    found = segment_statistics(tracks, 2, np.array([7, 9]))[:, :, 1].T
    assert found.tolist() == [[3, 0, 0, 3, 3, 0, 0], [9, 0, 0, 9, 9, 0, 0]]
