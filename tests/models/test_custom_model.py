"""A user's own model, and STEE by itself. The classes and studies are those of docs/guides/own-method.md."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

import emolet
from emolet.cli.main import main
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.models.classifier import build_classifier
from emolet.pipeline.fingerprints import Code
from tests.frontends.test_custom import SOURCE as FRONTENDS
from tests.small_corpus import COLUMNS, TINY, train

PAGE = (Path(__file__).parents[2] / "docs/guides/own-method.md").read_text(encoding="utf-8")
PAGE, _, STEE_PAGE = PAGE.partition("\n## A model\n")[2].partition("\n## STEE in your own")
SOURCE = "\n".join(re.findall(r"```python[^\n]*\n(.*?)```", PAGE, re.DOTALL))
STUDIES = [yaml.safe_load(text) for text in re.findall(r"```yaml[^\n]*\n(.*?)```", PAGE, re.DOTALL)]
PATH = "my_models:Convolutions"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("my_models.py").write_text(SOURCE)
    yield
    for module in ("my_models", "my_frontends"):
        sys.modules.pop(module, None)


def system_of(frontend=None, training=None, **model):
    definition = {
        "frontend": frontend or {"kind": "stft"},
        "model": {"kind": "custom", "import_path": PATH} | model,
        "training": training or {},
    }
    return Study.parse(TINY | {"recipe": "clean", "definitions": {"mine": definition}}).system("mine")


@pytest.mark.parametrize("study", STUDIES, ids=["maps", "array"])
def test_it_learns_and_predicts_but_only_with_permission(study, clips, small_corpus, tmp_path, capsys):
    system = Study.parse(study | TINY | {"recipe": "clean"}).system(study["systems"][-1])
    cell, path = train(system, clips, tmp_path), system.model.import_path
    stored, model = pd.read_parquet(cell / "predictions.parquet"), cell / "model.safetensors"
    sounds = [small_corpus.parent / f"{clip}.wav" for clip in stored["clip_id"]]
    assert (stored["label"] == stored["predicted"]).mean() > 0.8

    del sys.modules["my_models"]
    for command in (["predict", str(model), str(sounds[0])], ["export", str(model)]):
        for option in ([], ["--allow", "my_models:Other"]):
            assert main([*command, *option]) != 0
            assert f"--allow {path}" in capsys.readouterr().err and "my_models" not in sys.modules
    assert main(["predict", str(model), str(sounds[0]), "--allow", path]) == 0
    # The cell tested clips of unlike lengths in one batch, and this network ignores padding.
    alone = pd.concat(map(emolet.load(model, allow=path).predict_file, sounds))
    np.testing.assert_allclose(alone[COLUMNS], stored[COLUMNS], atol=1e-4)


def test_it_exports_with_a_front_end_of_ones_own_and_tied_weights(clips, tmp_path):
    tied = "self.output = nn.Linear(hidden, classes)\n        self.again = self.output"
    Path("my_models.py").write_text(SOURCE.replace("self.output = nn.Linear(hidden, classes)", tied))
    Path("my_frontends.py").write_text(FRONTENDS)
    frontend = {"kind": "custom", "import_path": "my_frontends:Filters", "trainable": True}
    model = train(system_of(frontend, {"epochs": 1}), clips, tmp_path) / "model.safetensors"
    for allowed in (PATH, "my_frontends:Filters"):
        with pytest.raises(InputError, match=f"--allow my_frontends:Filters --allow {PATH}"):
            emolet.load(model, allow=allowed)
    assert main(["export", str(model), "--allow", PATH, "--allow", "my_frontends:Filters"]) == 0


def test_it_trains_as_its_built_in_rival_does():
    for study, rival in zip(STUDIES, ("lfst", "mlp"), strict=True):
        own, theirs = map(Study.parse(study).system, (study["systems"][-1], rival))
        assert (own.frontend, own.training) == (theirs.frontend, theirs.training)


def test_a_forward_that_asks_for_lengths_gets_them():
    changed = SOURCE.replace("features):  #", "features, lengths):\n        self.seen = features, lengths  #")
    Path("my_models.py").write_text(changed)
    model = build_classifier(system_of(), 8000, 3).train()
    model(torch.randn(2, 1600), torch.tensor([1600, 800]))
    features, lengths = model.network.seen
    assert lengths.tolist() == [10, 5] and not features[1, ..., 5:].any() and features[1, ..., 4].all()


def test_the_fingerprint_follows_the_code():
    before = Code().of_settings(system_of())
    Path("my_models.py").write_text(f"# A remark.\n{SOURCE}")
    assert Code().of_settings(system_of()) == before
    Path("my_models.py").write_text(SOURCE.replace("nn.ReLU", "nn.GELU"))
    assert Code().of_settings(system_of()) != before and "my_models" not in sys.modules


@pytest.mark.parametrize(
    ("old", "new", "keys", "message"),
    [
        ("", "", {"options": {"hiden": 3}}, "unexpected keyword argument 'hiden'"),
        ("", "", {"options": {"classes": 3}}, "the study decides 'classes'"),
        ("", "", {"import_path": "my_models:Linear"}, "'features'.*may name in_channels, bands, classes"),
        ("", "", {"import_path": "my_models.Linear"}, "module:Class"),
        ("Convolutions(nn.Module)", "Convolutions", {}, "subclass of torch.nn.Module"),
        ("nn.Linear(hidden, classes)", "nn.LazyLinear(classes)", {}, "lazy layer"),
        ("nn.Linear(hidden, classes)", "nn.Linear(hidden, 2)", {}, r"which is \[3, 3\], not \[3, 2\]"),
        (".mean(-1))", ".mean(-1)), None", {}, "not tuple"),
        (".mean(-1))", ".mean(-1)).softmax(1)", {}, "without the softmax"),
        (".mean(-1))", ".mean(-1)).detach()", {}, "no gradient"),
        (".mean(-1))", ".mean(-1)).double()", {}, "float32"),
        ("features.flatten", "features.log().flatten", {}, "not finite"),
        ("features.flatten", "(features - features.mean(0)).flatten", {}, "change with its batch"),
        (".mean(-1))", ".flatten(1))", {}, r"my_models.py, line 17: RuntimeError"),
    ],
)
def test_a_broken_contract_is_named(old, new, keys, message):
    assert old in SOURCE
    Path("my_models.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(InputError, match=message):
        build_classifier(system_of(**keys), 8000, 3)


def test_stee_by_itself_learns_and_ignores_padding():
    example = {}
    exec(re.search(r"```python\n(.*?)```", STEE_PAGE, re.DOTALL)[1], example)
    assert example["logits"].shape == (4, 7)

    encoder, targets = emolet.STEE(bands=8, classes=2, channels=8, width=8), torch.arange(16) % 2
    features = torch.randn(16, 1, 8, 20) + targets[:, None, None, None]
    optimiser = torch.optim.Adam(encoder.parameters(), 0.01)
    for _ in range(20):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(encoder(features), targets).backward()
        optimiser.step()
    assert torch.equal(encoder.eval()(features).argmax(1), targets)
    torch.testing.assert_close(encoder(features[:2], [20, 9])[1:], encoder(features[1:2, ..., :9]))
    for arguments in ([features[0]], [features, torch.full((16,), 3200)]):
        with pytest.raises(InputError, match="must be"):
            encoder(*arguments)
    with pytest.raises(InputError, match="did you mean 'channels'"):
        emolet.STEE(8, 2, chanels=4)
