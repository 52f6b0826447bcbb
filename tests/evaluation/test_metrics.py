import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from emolet.evaluation.metrics import scores

NAMES = ["NA", "None", "03", "3", "=1+1", "<b>&_%"]
PAIRS = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)), min_size=1, max_size=30)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(deadline=None, derandomize=True)
@given(PAIRS)
def test_scores_agree_with_scikit_learn_for_names_and_indices(pairs):
    labels, predicted = np.array(pairs).T
    expected = {
        "accuracy": accuracy_score(labels, predicted),
        "macro_f1": f1_score(labels, predicted, average="macro"),
        "uar": balanced_accuracy_score(labels, predicted),
    }
    assert scores(labels, predicted) == pytest.approx(expected)
    indices = [[NAMES.index(name) for name in row] for row in (labels, predicted)]
    assert scores(*indices) == pytest.approx(expected)


@pytest.mark.parametrize(("labels", "predicted"), [([], []), ([0, 1], [0]), ([[0]], [[0]])])
def test_unusable_shapes_are_an_error(labels, predicted):
    with pytest.raises(ValueError, match="of one length and not empty"):
        scores(labels, predicted)
