from functools import cache

import pytest

from tests.small_corpus import clips_of, tiny_system, train


@pytest.fixture(scope="session")
def cell_of(small_corpus, tmp_path_factory):
    """The folder of a cell of the given front-end, trained once."""

    @cache
    def trained(kind, recipe="default", **corpus):
        folder = tmp_path_factory.mktemp(kind)
        system = tiny_system(kind, recipe, training={"epochs": 10})
        return train(system, clips_of(small_corpus, folder / "clips", **corpus), folder)

    return trained


@pytest.fixture
def model(cell_of):
    return cell_of("lfst") / "model.safetensors"
