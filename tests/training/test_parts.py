import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.utils.class_weight import compute_class_weight

from emolet import InputError, Maps
from emolet.config.training import TrainingSettings
from emolet.device import select_device
from emolet.models.calibration import fit_temperature
from emolet.training.augmentation import Augmentation, draw
from emolet.training.examples import Store, training_batches, whole_batches
from emolet.training.loop import class_weights, cosine_schedule, focal_loss

lengths = st.lists(st.integers(1, 4000), min_size=1, max_size=200).map(np.array)


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_the_focal_loss_is_its_formula_with_scikit_learns_weights(gamma):
    logits, targets = torch.randn(9, 3), torch.tensor([0, 0, 0, 0, 0, 1, 1, 1, 2])
    right = softmax(logits.numpy(), 1)[range(9), targets]
    alpha = compute_class_weight("balanced", classes=np.arange(3), y=targets.numpy())[targets]
    expected = np.mean(-alpha * (1 - right) ** gamma * np.log(right))
    assert focal_loss(logits, targets, class_weights(targets, 3), gamma).item() == pytest.approx(
        expected, rel=1e-5
    )


def test_a_certain_answer_has_a_finite_gradient():
    logits = torch.tensor([[200.0, -200.0]], requires_grad=True)
    focal_loss(logits, torch.tensor([0]), torch.ones(2), 0.5).backward()
    assert logits.grad.isfinite().all()


def test_the_schedule_is_torchs_cosine_after_its_warmup():
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50)
    for step in range(50):
        assert cosine_schedule(step, 50, 0.1) == pytest.approx(
            min(1, (step + 1) / 5) * schedule.get_last_lr()[0]
        )
        optimiser.step()
        schedule.step()


@given(lengths, st.integers(1, 20), st.sampled_from([None, 80]))
def test_an_epoch_holds_each_clip_once_and_crops_stay_inside(frames, size, crop):
    batches = training_batches(frames, size, crop, np.random.default_rng(0))
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(range(len(frames)))
    for batch in batches:
        assert 0 < len(batch.rows) <= size
        assert (batch.frames == np.minimum(frames[batch.rows], crop or 4000)).all()
        assert (batch.starts + batch.frames <= frames[batch.rows]).all()


@given(lengths)
def test_evaluation_holds_each_clip_once(frames):
    assert sorted(np.concatenate([batch.rows for batch in whole_batches(frames)])) == list(range(len(frames)))


def test_whole_clips_are_bucketed_by_length():
    frames = np.random.default_rng(0).integers(20, 500, 640)
    batches = training_batches(frames, 16, None, np.random.default_rng(0))
    assert sum(batch.frames.max() * len(batch.rows) for batch in batches) < 1.2 * frames.sum()


def augmented(values, frames, **settings):
    settings = TrainingSettings(**{"band_shift": 0, "equalisation": 0, "masks": 0} | settings)
    augmentation = Augmentation(settings, draw(len(values), settings, np.random.default_rng(0)))
    return augmentation(Maps(values, frames), 1.0).values, augmentation.mixed


@pytest.mark.parametrize("change", ["band_shift", "equalisation", "masks", "stretch", "mixup"])
def test_augmentation_ignores_padding_and_can_be_switched_off(change):
    values, frames = torch.randn(2, 2, 20, 30), torch.tensor([30, 11])
    padded, valid = values.clone(), (torch.arange(30) < frames[:, None])[:, None, None]
    padded[1, ..., 11:] = 99
    amount = {change: 3 if change == "masks" else 0.4}
    one, other = (augmented(given, frames, **amount)[0] * valid for given in (values, padded))
    assert torch.equal(one, other) and not torch.allclose(one, values * valid)
    assert augmented(values, frames)[0] is values


def test_mixed_maps_get_the_loss_of_both_labels():
    values, targets, logits = torch.randn(6, 2, 4, 5), torch.arange(6) % 3, torch.randn(6, 3)
    found, shares = augmented(values, torch.full((6,), 5), mixup=1.0)
    torch.testing.assert_close(found[2], (1 - shares[2]) * values[2] + shares[2] * values[1])
    soft = torch.eye(3)[targets] * (1 - shares[:, None]) + torch.eye(3)[targets - 1] * shares[:, None]
    expected = torch.nn.functional.cross_entropy(logits, soft, label_smoothing=0.1)
    torch.testing.assert_close(focal_loss(logits, targets, torch.ones(3), 0, 0.1, shares), expected)


def test_short_clips_loop_to_the_crop_and_long_ones_do_not():
    sizes = np.array([3, 9])
    store = Store.of(np.arange(12, dtype=np.float32), sizes, torch.device("cpu"))
    (batch,) = training_batches(sizes, 2, 7, np.random.default_rng(0), looping=True)
    values, lengths = store.cut(batch)
    short, long = values[batch.rows.argsort()].tolist()
    assert lengths.tolist() == [7, 7] and short == [0, 1, 2, 0, 1, 2, 0]
    assert np.diff(long).tolist() == [1] * 6 and long[0] >= 3


def test_calibration_finds_the_temperature_that_made_the_labels():
    logits = 4 * torch.randn(5000, 5)
    assert fit_temperature(logits, (logits / 2.5).softmax(1).multinomial(1)[:, 0]) == pytest.approx(
        2.5, rel=0.07
    )


def test_a_few_right_answers_do_not_make_a_model_certain():
    logits = 3 * torch.eye(3).repeat(4, 1)
    assert (logits / fit_temperature(logits, logits.argmax(1))).softmax(1).max() < 0.95


def test_cuda_is_never_replaced_by_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert select_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no CUDA"):
        select_device("cuda")
