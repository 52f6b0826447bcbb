import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Categorical

from emolet.config.builtin.dual_stream import SYSTEMS, DualStreamSettings
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.frontends.base import Maps
from emolet.models.classifier import Inputs, build_classifier
from emolet.models.dual_stream.head_policy import HeadPolicy
from emolet.models.dual_stream.transformer import Attention
from emolet.models.scaling import Whitening

NETWORKS = ["dual_stream", "dual_stream_temporal", "dual_stream_spectral", "dual_stream_no_mfcc"]
NETWORKS += ["dual_stream+paper", "mlp", "cnn_lstm"]


def model_of(name, size="demo"):
    return build_classifier(Study.parse({"size": size}).system(name), 16000, 3)


def cached(model, clips=6, device="cpu"):
    values = torch.randn(clips, 1, 171, model.segments, device=device)
    return Inputs(cached=Maps(values, torch.full((clips,), model.segments)))


def test_attention_is_torchs_and_scales_multiply_a_heads_weights():
    ours, theirs = Attention(12, 3), nn.MultiheadAttention(12, 3, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    theirs.out_proj.load_state_dict(ours.output.state_dict())
    tokens, context, scales = torch.randn(2, 4, 12), torch.randn(2, 5, 12), torch.rand(2, 3)
    expected, weights = theirs(tokens, context, context, average_attn_weights=False)
    torch.testing.assert_close(ours(tokens, context), expected)
    values = ours.key_value(context)[..., 12:].view(2, 5, 3, 4)
    scaled = torch.einsum("bh,bhnm,bmhd->bnhd", scales, weights, values).flatten(2)
    torch.testing.assert_close(ours(tokens, context, scales), ours.output(scaled))


def test_whitening_agrees_with_the_covariances_eigenvectors():
    arrays = torch.randn(7, 7) @ torch.randn(200, 7, 3)
    whitening = Whitening(7, strength=0.5)
    whitening.fit(arrays)
    rows = arrays.transpose(1, 2).reshape(-1, 7).numpy()
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    expected = directions / np.sqrt(1 + 0.5 * variances) @ directions.T @ arrays.numpy()
    np.testing.assert_allclose(whitening(arrays), expected / expected.std(ddof=1), atol=1e-3)


def test_the_policys_loss_is_equation_28():
    settings = DualStreamSettings(
        kind="dual_stream", reward="accuracy", reward_smoothing=0.25, entropy_weight=0.3
    )
    policy = HeadPolicy(settings, 5)
    for weight in policy.parameters():
        nn.init.normal_(weight, std=0.3)
    policy.running_reward.fill_(0.4)
    state, logits, targets = torch.randn(16, 5), torch.randn(16, 3), torch.randint(3, (16,))
    scales = policy(state)
    torch.testing.assert_close(scales.mean(1), torch.ones(16))
    torch.testing.assert_close(scales.amax(1) / scales.amin(1), torch.full((16,), settings.head_scale))

    choice, value = Categorical(logits=policy.actor(state)), policy.critic(state)[:, 0]
    returns = 0.75 * (logits.argmax(1) == targets) + 0.25 * 0.4
    expected = -((returns - value).detach() * choice.log_prob(scales.argmax(1))).mean()
    expected += nn.functional.mse_loss(value, returns) / 2 - 0.3 * choice.entropy().mean()
    weights = list(policy.parameters())
    found = policy.loss(logits, targets)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights) for loss in (found, expected)))
    torch.testing.assert_close(policy.running_reward, returns.mean())


@pytest.mark.parametrize(("reward", "useful"), [("likelihood", 2), ("accuracy", 1)])
def test_the_policy_finds_the_one_useful_head(reward, useful):
    """One head of a fixed attention carries the label, and the others carry noise."""
    settings, attention = (
        DualStreamSettings(kind="dual_stream", reward=reward, heads=4, head_scale=2),
        Attention(8, 4).requires_grad_(False),
    )
    attention.key_value.weight[8:], attention.key_value.bias[8:] = torch.eye(8), 0
    attention.output.weight[:2], attention.output.bias[:2] = torch.eye(2).repeat(1, 4), 0
    policy = HeadPolicy(settings, 8)
    optimiser = torch.optim.Adam(policy.parameters(), settings.policy_learning_rate)

    def batch(clips):
        targets, context = torch.randint(2, (clips,)), torch.randn(clips, 1, 4, 2)
        context[:, 0, useful] = 1.5 * torch.eye(2)[targets]
        context = context.flatten(2)
        return attention(context, context, policy(torch.randn(clips, 8)))[:, 0, :2], targets

    def accuracy():
        policy.eval()
        logits, targets = batch(4000)
        policy.train()
        return (logits.argmax(1) == targets).float().mean()

    before = accuracy()
    for _ in range(4):
        for _ in range(40):
            optimiser.zero_grad()
            policy.loss(*batch(256)).backward()
            optimiser.step()
        row = policy.end_epoch()
    assert row[f"head_{useful}"] > 0.9
    assert accuracy() > before + 0.1


def test_the_policy_freezes_after_five_calm_epochs_in_a_row():
    policy, targets = (
        HeadPolicy(DualStreamSettings(kind="dual_stream", reward="accuracy"), 2),
        torch.zeros(10, dtype=int),
    )
    converged, learning = [], []
    for right in [5, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 9]:
        policy(torch.randn(10, 2))
        learning.append(bool(policy.loss(torch.eye(2)[(torch.arange(10) >= right).long()], targets)))
        converged.append(policy.end_epoch()["converged"])
    assert converged == [0] * 10 + [1, 1]
    assert learning == [True] * 11 + [False]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_prediction_is_deterministic_and_ignores_its_batch(name):
    model = model_of(name).eval()
    model.prepare(iter([cached(model, 30)]))
    inputs = cached(model)
    alone = Inputs(cached=Maps(inputs.cached.values[2:3], inputs.cached.lengths[2:3]))
    torch.testing.assert_close(model.logits(inputs)[2:3], model.logits(alone))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_reads_nothing_back_and_reaches_every_weight(name):
    """Tensors on the meta device have no values to read, and do not mix with the host's."""
    model = model_of(name).to("meta")
    logits = model.logits(cached(model, device="meta"))
    own = model.own_loss(logits, torch.zeros(6, dtype=int, device="meta"))
    (logits.sum() + (0 if own is None else own)).backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_the_policy_alone_has_the_policys_learning_rate():
    system, model = Study.parse({}).system("dual_stream"), model_of("dual_stream")
    groups = model.parameter_groups(system.training)
    rates = [(id(weight), group.learning_rate) for group in groups for weight in group.weights]
    assert sorted(key for key, _ in rates) == sorted(map(id, model.parameters()))
    assert {dict(rates)[id(weight)] for weight in model.policy.parameters()} == {0.01}
    assert dict(rates)[id(model.output.weight)] == system.training.learning_rate


def test_the_papers_size_and_the_shared_cache():
    study = Study.parse({"size": "paper"})
    model = study.system("dual_stream").model
    assert (model.layers, model.heads, model.width) == (4, 8, 256)
    assert len({study.system(name).cached for name in SYSTEMS}) == 1
    with pytest.raises(InputError, match="must divide width"):
        Study.parse({"model": {"heads": 5}}).system("dual_stream")
