from collections import Counter

import numpy as np
import opensmile
import pytest
import soundfile
import torch

from emolet.errors import InputError
from emolet.frontends.features import opensmile as smile
from emolet.frontends.features.opensmile import OpenSMILE
from tests.small_corpus import buzz


def test_a_peak_of_one_gives_the_features_of_its_file(tmp_path):
    wave = buzz(150, 0.6, np.random.default_rng(0), 16000).clip(-0.2, 0.2) / np.float32(0.2)
    soundfile.write(tmp_path / "a.wav", (wave * 32768).clip(-32768, 32767).astype(np.int16), 16000)
    expected = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02).process_file(tmp_path / "a.wav")
    frontend = OpenSMILE(feature_set="egemaps")
    assert frontend.feature_names() == list(expected)
    np.testing.assert_allclose(
        frontend(torch.from_numpy(wave)[None]).values.flatten(), expected.iloc[0], 1e-5
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("feature_set", "features", "mfccs"), [("compare", 6373, 1400), ("egemaps", 88, 16)])
def test_every_feature_has_a_family_and_a_finite_value(feature_set, features, mfccs):
    frontend = OpenSMILE(8000, feature_set)
    families = Counter(frontend.feature_families())
    assert (families.total(), families["mfcc"]) == (features, mfccs) and len(families) < 40
    values = frontend(torch.zeros(1, 3)).values
    assert values.shape == (1, 1, features, 1) and values.isfinite().all()


def test_the_missing_extra_is_named_with_its_licence(monkeypatch):
    monkeypatch.setattr(smile, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[opensmile\].*non-commercial"):
        OpenSMILE()
