import pytest
import torch

from emolet.config.builtin.filter_banks import FILTER_BANKS
from emolet.config.builtin.stee import RECIPES, STEESettings
from emolet.config.study import Study
from emolet.frontends.base import Maps
from emolet.models.classifier import build_classifier
from emolet.models.stee.encoder import STEE, WindowedAttention
from emolet.models.stee.layers import Activation
from tests.references.stee import PlainSTEE
from tests.small_corpus import tiny_system

SHAPES = [
    {},
    RECIPES["paper"]["model"],
    {"hybrid_blocks": 3, "time_stride": 1, "film": False, "attention_window": 8},
    {"band_stride": 3, "time_stride": 1},
]
LENGTHS = torch.tensor([37, 1, 20, 8])


def twins(shape):
    settings = STEESettings(kind="stee", **shape | {"channels": 8, "width": 16, "dropout": 0})
    stee, plain = STEE(settings, 10, 3).double(), PlainSTEE(settings, 10, 3).double()
    plain.copy_weights(stee)
    return stee, plain, (Maps(torch.randn(4, 2, 10, 37).double(), LENGTHS), torch.rand(10).double())


@pytest.mark.parametrize("shape", SHAPES)
def test_the_packed_encoder_predicts_as_the_plain_one(shape):
    stee, plain, inputs = twins(shape)
    stee(*inputs)
    plain.copy_weights(stee)
    torch.testing.assert_close(stee.eval()(*inputs), plain.eval()(*inputs), atol=1e-5, rtol=1e-5)


# Where the last block skips frames, its batch norm sees fewer than the plain one's.
@pytest.mark.parametrize("shape", [{"time_stride": 1}, *SHAPES[1:]])
def test_and_learns_as_it_does(shape):
    stee, plain, inputs = twins(shape)
    for model in (stee, plain):
        model(*inputs).square().sum().backward()
    for name, parameter in stee.named_parameters():
        expected = plain.get_parameter(name).grad.flatten()
        torch.testing.assert_close(parameter.grad.flatten(), expected, atol=1e-5, rtol=1e-4)


def test_padding_changes_nothing_in_training_either():
    stee, _, (maps, order) = twins({})
    longer = torch.cat([maps.values, 100 * torch.randn(4, 2, 10, 9)], -1)
    longer[1, ..., 1:] = -50
    torch.testing.assert_close(stee(Maps(longer, LENGTHS), order), stee(maps, order))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("kind", FILTER_BANKS)
@torch.no_grad()
def test_a_short_clip_scores_the_same_beside_a_long_one(kind, recipe):
    model, waveforms = (
        build_classifier(tiny_system(kind, recipe), 8000, 3).eval(),
        0.1 * torch.randn(2, 80000),
    )
    model.conditioning.fit([model.frontend(waveforms)])
    together = model(waveforms, torch.tensor([8003, 80000])).softmax(1)
    torch.testing.assert_close(together[:1], model(waveforms[:1, :8003]).softmax(1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", FILTER_BANKS)
@pytest.mark.parametrize("samples", [1, 4000])
def test_silence_trains_with_finite_gradients_in_mixed_precision(kind, samples):
    model, wave = build_classifier(tiny_system(kind), 8000, 3), torch.zeros(2, samples)
    model.conditioning.fit([model.frontend(wave)])
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(wave)
    logits.float().logsumexp(1).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_the_papers_recipe_and_size_are_those_of_its_section_4_2():
    model = build_classifier(Study(recipe="paper", size="paper").system("lfst"), 16000, 7)
    encoder = model.encoder
    assert model.frontend.order_weights().shape == (96, 8)
    assert (len(encoder.spectral), len(encoder.hybrid), encoder.stride) == (3, 1, 8)
    assert encoder.hybrid[0].mix.weight.shape == (128, 128)
    assert (encoder.attention.heads, encoder.attention.window) == (4, 128)
    assert model(torch.randn(2, 3000)).shape == (2, 7)


def test_attention_equals_torchs_within_each_window():
    ours, theirs = WindowedAttention(8, 2, 5), torch.nn.MultiheadAttention(8, 2, batch_first=True)
    theirs.in_proj_weight, theirs.in_proj_bias = ours.project_in.weight, ours.project_in.bias
    theirs.out_proj = ours.project_out
    steps, window = torch.randn(1, 13, 8), torch.arange(13) // 5
    normal = ours.norm(steps)
    expected = steps + theirs(normal, normal, normal, attn_mask=window != window[:, None])[0]
    torch.testing.assert_close(ours(steps, torch.ones(1, 13, dtype=torch.bool)), expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    maps = torch.randn(5001, 13, 7)
    kept, whole = Activation(7, 0.25)(maps), Activation(7, 0)(maps)
    assert (kept == 0).float().mean().item() == pytest.approx(0.25, abs=0.005)
    assert kept.mean().item() == pytest.approx(whole.mean().item(), rel=0.01)
