import gc
import os
import zlib
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import settings

from tests.small_corpus import clips_of, write_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def unfrozen_objects():
    """`emolet predict` hides its process's objects from the collector, which Hypothesis warns about."""
    gc.unfreeze()


@pytest.fixture(scope="session")
def real_data():
    if "EMOLET_TEST_DATA" not in os.environ:
        pytest.skip("EMOLET_TEST_DATA does not name a folder of real corpora")
    return Path(os.environ["EMOLET_TEST_DATA"])


@pytest.fixture(scope="session")
def speech(real_data):
    """Two seconds from each of five EMO-DB clips, at 16 kHz."""
    files = sorted((real_data / "emodb/wav").glob("*.wav"))[3::107]
    return np.concatenate([soundfile.read(file, 32000, dtype="float32")[0] for file in files])


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """The table of a corpus that tests share, and must not change."""
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def clips(small_corpus, tmp_path_factory):
    """The store of the small corpus."""
    return clips_of(small_corpus, tmp_path_factory.mktemp("clips"))


@pytest.fixture
def record(tmp_path):
    """Write noise under a name in the test's folder. Each name has its own noise, unless `like` is given."""

    def write(name, seconds=0.2, rate=16000, channels=1, like=None, **options):
        rng = np.random.default_rng(zlib.crc32((like or name).encode()))
        wave = rng.integers(-8000, 8000, (round(seconds * rate), channels), dtype=np.int16)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, wave, rate, **options)
        return path

    return write
