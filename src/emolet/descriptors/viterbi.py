"""The best path through a lattice, without a step of Python for each frame."""

import numpy as np


def best_path(gains: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The state of each frame, for the highest sum of `gains[state, T]` less `costs[from, to, T - 1]`."""
    steps = gains[:, 1:] - costs
    totals = _best_totals(gains[:, 0], steps)
    path = [int(totals[:, -1].argmax())]
    for origins in (totals[:, None, :-1] + steps).argmax(0).T[::-1].tolist():
        path.append(origins[path[-1]])
    return np.array(path[::-1])


def _best_totals(first: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`[state, T]`. Joining steps in pairs halves the lattice; the frames between are then filled in."""
    totals = np.empty((len(first), steps.shape[2] + 1))
    if steps.shape[2] == 0:
        totals[:, 0] = first
        return totals
    into, onwards = steps[..., ::2].copy(), steps[..., 1::2].copy()
    even = _best_totals(first, (into[:, :, None, : onwards.shape[2]] + onwards).max(1))
    totals[:, ::2], totals[:, 1::2] = even, (even[:, None, : into.shape[2]] + into).max(0)
    return totals
