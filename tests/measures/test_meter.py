import pytest
import torch
from torch import nn

from emolet.measures.cost import Meter


@pytest.mark.parametrize(
    ("work", "shape", "expected"),
    [
        (nn.Linear(8, 3), (2, 5, 8), 2 * 5 * 8 * 3),
        (nn.Conv1d(4, 6, 3, stride=2, groups=2), (1, 4, 11), 6 * 5 * 2 * 3),
        (nn.ConvTranspose1d(4, 6, 3), (1, 4, 11), 4 * 11 * 6 * 3),
        (nn.LSTM(8, 3, batch_first=True, bidirectional=True), (2, 5, 8), 2 * 2 * 5 * 4 * 3 * (8 + 3)),
        (nn.GRU(8, 3, batch_first=True), (2, 5, 8), 2 * 5 * 3 * 3 * (8 + 3)),
        (
            nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval(),
            (1, 5, 8),
            5 * (4 * 8 * 8 + 2 * 5 * 8 + 2 * 8 * 16),
        ),
        (torch.fft.rfft, (3, 64), 3 * 64 * 6),
        (lambda values: torch.mm(values, values.T, out=torch.empty(3, 3)), (3, 7), 3 * 3 * 7),
        (lambda values: values.cfloat() @ values.cfloat().T, (3, 7), 4 * 3 * 3 * 7),
    ],
)
def test_multiplications_are_those_of_the_formulas(work, shape, expected):
    values = torch.randn(shape)
    with torch.no_grad(), Meter() as meter:
        work(values)
    assert meter.multiplications == expected and torch.backends.mha.get_fastpath_enabled()


def test_the_peak_counts_neither_views_nor_what_is_freed():
    values = torch.zeros(1000)
    with Meter() as meter:
        for _ in range(5):
            values.view(10, 100).add(1).T.mul_(2).exp()
    assert meter.peak == 2 * 4000
