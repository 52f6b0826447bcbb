import doctest

import pytest
import torch

import emolet

NAMES = "LFST Superlet Morlet STFT LogMel LEAF SincNet LearnableMorlet KTransform Descriptors LAHT"


@pytest.mark.parametrize("name", NAMES.split())
def test_the_example_of_a_public_class_is_right(name):
    kind = getattr(emolet, name)
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {"torch": torch, name: kind}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
