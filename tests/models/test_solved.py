"""The SVM and the probe, on arrays that come from no audio."""

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from emolet.config.builtin.references import SVMSettings
from emolet.config.study import Study
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.models import classifier
from emolet.models.calibration import best_fit
from emolet.models.classical import svm as solvers
from emolet.models.classical.probe import Discriminant, LinearProbe
from emolet.models.scaling import Scaler

FEATURES, SEGMENTS = 10, 2


def blobs(clips, features=FEATURES):
    """Three classes of unequal size, on features of unequal scale."""
    centres = torch.randn(3, 1, features, SEGMENTS, generator=torch.Generator().manual_seed(1)) / 2
    targets = torch.tensor([0, 0, 0, 1, 1, 2]).repeat(clips // 6)
    values = (centres[targets] + torch.randn(clips, 1, features, SEGMENTS)) * torch.arange(1, features + 1)[
        :, None
    ]
    return Maps(values + 7, torch.full((clips,), SEGMENTS)), targets


@pytest.fixture
def svm(monkeypatch):
    monkeypatch.setattr(classifier, "build_frontend", lambda _, rate: ArrayFrontend(rate, FEATURES, SEGMENTS))
    return lambda **keys: classifier.build_classifier(Study(model=keys).system("opensmile"), 8000, 3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@torch.no_grad()
def test_the_stored_svm_is_scikit_learns(svm, kernel):
    (train, targets), (test, _) = blobs(120), blobs(60)
    model, loaded = svm(kernel=kernel, costs=[3], gamma=0.7), svm(kernel=kernel, gamma=0.7)
    model.solve(train, targets, *blobs(30))
    loaded.load_state_dict(model.state_dict())
    scaler = StandardScaler().fit(train.values.flatten(1))
    known, new = (scaler.transform(maps.values.flatten(1)) / 20**0.5 for maps in (train, test))
    shares = compute_sample_weight("balanced", targets.numpy())
    fits = [SVC(C=3, kernel=kernel, gamma=0.7).fit(known, targets == own, shares) for own in range(3)]
    expected = np.stack([fit.decision_function(new) for fit in fits], 1)
    found = loaded.classify(test).numpy()
    np.testing.assert_allclose(found / found.std(), expected / expected.std(), atol=5e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@torch.no_grad()
def test_descent_finds_nearly_the_exact_machine_and_both_are_calibrated(svm, kernel):
    parts, (test, targets) = (*blobs(600), *blobs(300)), blobs(1200)
    models = [svm(kernel=kernel, costs=[1], exact_clips=clips) for clips in (600, 599)]
    logits = []
    for model in models:
        model.solve(*parts)
        logits.append(model.classify(test))
        confidence, predicted = logits[-1].softmax(1).max(1)
        assert abs(confidence.mean() - (predicted == targets).float().mean()) < 0.05
    assert (logits[0].argmax(1) == logits[1].argmax(1)).float().mean() > 0.97 and not torch.equal(*logits)


def test_the_cost_is_chosen_on_validation(svm):
    train, validation = blobs(120), blobs(120)
    losses = {}
    for costs in ([1e-3], [3], [1000], [1e-3, 3, 1000]):
        model = svm(costs=costs)
        model.solve(*train, *validation)
        losses[tuple(costs)] = best_fit(model.classify(validation[0]).detach(), validation[1]).loss
    chosen = losses.pop((1e-3, 3, 1000))
    assert chosen == pytest.approx(min(losses.values()), abs=1e-5) and chosen < max(losses.values()) - 0.01


@pytest.mark.filterwarnings("error")
def test_no_cost_is_tried_after_one_that_ran_out_of_steps(monkeypatch):
    monkeypatch.setattr(solvers, "_MOST_WORK", 200 * 1000)
    points, settings = torch.randn(200, 10) / 3, SVMSettings(kind="svm", costs=(1e5, 0.1, 1e4))
    found = solvers.machines(points, torch.arange(200) % 2, settings, balanced=True)
    assert [float(machine.cost) for machine in found] == pytest.approx([0.1, 1e4])


def test_constant_missing_and_wild_values_do_no_harm():
    scaler, nan = Scaler(4), torch.nan
    scaler.fit(torch.tensor([[0.1, 1, nan, 0], [0.1, 3, nan, 2], [0.1, torch.inf, nan, 1]]))
    assert scaler(torch.tensor([[9, 3, 9, 1e30], [0.1, nan, nan, 1]])).tolist() == [
        [0, 1, 0, 5],
        [0, 0, 0, 0],
    ]


@pytest.mark.parametrize("features", [10, 90])
@torch.no_grad()
def test_a_discriminant_is_scikit_learns_with_fewer_or_more_features_than_clips(features):
    maps, targets = blobs(60, features)
    values, layer = maps.values[:, 0, :, 0], Discriminant(features, 3)
    (solution,) = layer.solutions(values, targets, [0.3])
    points = layer.points(values).double().numpy()
    lda = LinearDiscriminantAnalysis(store_covariance=True).fit(points, targets.numpy())
    weights = np.linalg.solve(60 * lda.covariance_ + 0.3 * np.eye(features), lda.means_.T)
    np.testing.assert_allclose(solution.weights, weights, atol=1e-4)
    np.testing.assert_allclose(solution.bias, -np.diag(lda.means_ @ weights) / 2, atol=1e-4)


@torch.no_grad()
def test_refitting_is_solving_on_both_parts_with_the_earlier_choices():
    (train, targets), (validation, validation_targets) = blobs(60), blobs(30)
    shape = ArrayFrontend(8000, FEATURES, SEGMENTS)
    probe = LinearProbe(shape, 3, [0.01, 30])
    probe.solve(train.values, targets, validation.values, validation_targets)
    scale = probe.scale.clone()
    probe.refit(train.values, targets, validation.values, validation_targets)
    whole = LinearProbe(shape, 3, [probe.shrinkage.item()])
    both = torch.cat([train.values, validation.values]), torch.cat([targets, validation_targets])
    whole.solve(*both, *both)
    torch.testing.assert_close(probe(train.values) / scale, whole(train.values) / whole.scale)
