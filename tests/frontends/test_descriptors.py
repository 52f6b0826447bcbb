import numpy as np
import pandas as pd
import pytest
import torch

from emolet.config.builtin.dual_stream import FAMILIES, DescriptorSettings
from emolet.descriptors.summary import FEATURES, describe_clip
from emolet.errors import InputError
from emolet.frontends.base import build_frontend
from emolet.frontends.features.descriptors import Descriptors
from emolet.training.features import write_features
from tests.references.vowels import utterance
from tests.small_corpus import PITCHES, clips_of


def settings(**keys):
    return DescriptorSettings.parse({"kind": "descriptors", **keys}, "frontend")


def test_a_clip_is_the_same_alone_and_in_a_padded_batch():
    waveforms = torch.from_numpy(utterance()).repeat(2, 1)
    values, lengths = Descriptors(segments=3)(waveforms, torch.tensor([5000, waveforms.shape[1]]))
    assert lengths.tolist() == [3, 3]
    assert np.array_equal(values[0, 0], describe_clip(utterance()[:5000], 16000, 3))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_left_out_of_waveforms_and_caches_alike(family):
    wave, chosen = torch.from_numpy(utterance())[None], settings(without=[family])
    part, complete = build_frontend(chosen, 16000), build_frontend(chosen.complete(), 16000)(wave)
    assert set(part.feature_families()) == set(FAMILIES) - {family}
    expected = complete.values[:, :, [list(FEATURES).index(name) for name in part.feature_names()]]
    assert torch.equal(part(wave).values, expected) and torch.equal(part.select(complete).values, expected)


def test_the_order_of_families_changes_no_setting():
    assert settings(without=["vad", "mfcc", "vad"]) == settings(without=["mfcc", "vad"])


@pytest.mark.parametrize(("without", "message"), [(["formants"], "mean 'formant'"), (FAMILIES, "one family")])
def test_wrong_families_are_named(without, message):
    with pytest.raises(InputError, match=f"frontend.without.*{message}"):
        settings(without=without)
    with pytest.raises(InputError, match=message):
        Descriptors(without=without)


def test_the_cache_has_a_column_for_each_feature(small_corpus, tmp_path):
    clips = clips_of(small_corpus, tmp_path / "clips")
    write_features(settings(segments=2), clips, tmp_path / "features.parquet")
    table = pd.read_parquet(tmp_path / "features.parquet")
    assert list(table) == ["clip_id", "frames", *FEATURES]
    hertz = 27.5 * 2 ** (np.stack(table["pitch_mean"]).mean(1) / 12)
    np.testing.assert_allclose(hertz, clips.manifest["label"].map(PITCHES), rtol=0.1)
