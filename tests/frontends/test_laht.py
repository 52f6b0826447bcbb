import numpy as np
import pytest
import torch

from emolet import LAHT

pytestmark = pytest.mark.filterwarnings("error")


def test_laht_is_equation_13():
    laht, u = LAHT(), np.linspace(-4, 4, 81)
    laht.level.data, laht.bias.data = torch.tensor([0.5, -1.0]), torch.tensor([0.1, -0.2])
    plus, minus = np.logaddexp(0, np.logaddexp(0, [0.5, -1]) + 5 * np.tanh([0.1, -0.2]))
    above, below = np.maximum(u, 0), np.maximum(-u, 0)
    expected = (np.tanh(4 * (above - plus)) + 1) / 2 * above - (np.tanh(4 * (below - minus)) + 1) / 2 * below
    assert np.allclose(laht(torch.tensor(u).float()).detach(), expected, atol=1e-5)
