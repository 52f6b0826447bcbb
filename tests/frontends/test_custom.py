"""A user's own front-end. The classes and studies are those of docs/guides/own-method.md."""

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
from emolet.config.builtin.custom import CustomSettings
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.frontends.base import build_frontend
from emolet.pipeline.fingerprints import Code
from tests.small_corpus import COLUMNS, TINY, clips_of, train

PAGE = (Path(__file__).parents[2] / "docs/guides/own-method.md").read_text(encoding="utf-8")
PAGE = PAGE.partition("\n## A model\n")[0]
SOURCE = "\n".join(re.findall(r"```python[^\n]*\n(.*?)```", PAGE, re.DOTALL))
STUDIES = [yaml.safe_load(text) for text in re.findall(r"```yaml[^\n]*\n(.*?)```", PAGE, re.DOTALL)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("my_frontends.py").write_text(SOURCE)
    yield
    sys.modules.pop("my_frontends", None)


def settings(path="my_frontends:Filters", **keys):
    return CustomSettings.parse({"kind": "custom", "import_path": path, "trainable": True, "bands": 6} | keys)


@pytest.mark.parametrize("study", STUDIES, ids=["maps", "array"])
def test_it_trains_and_predicts_but_only_with_permission(study, small_corpus, tmp_path, capsys):
    system = Study.parse(study | TINY).system(study["systems"][-1])
    cell = train(system, clips_of(small_corpus, tmp_path / "clips"), tmp_path)
    stored, path = pd.read_parquet(cell / "predictions.parquet"), system.frontend.import_path
    model, sounds = (
        cell / "model.safetensors",
        [small_corpus.parent / f"{clip}.wav" for clip in stored["clip_id"]],
    )

    del sys.modules["my_frontends"]
    for option in ([], ["--frontend", "my_frontends:Other"]):
        assert main(["predict", str(model), str(sounds[0]), *option]) != 0
        assert f"--allow {path}" in capsys.readouterr().err and "my_frontends" not in sys.modules
    assert main(["predict", str(model), str(sounds[0]), "--frontend", path]) == 0

    loaded = emolet.load(model, frontend=path)
    np.testing.assert_allclose(
        pd.concat(map(loaded.predict_file, sounds))[COLUMNS], stored[COLUMNS], atol=1e-4
    )
    if system.frontend.trainable:
        start = build_frontend(system.frontend, 8000).kernels
        assert start.shape == (12, 1, 129) and (loaded.classifier.frontend.kernels - start).abs().max() > 1e-3


def test_the_identity_follows_the_source_without_running_it():
    files = {
        "kit/__init__.py": "raise SystemExit",
        "kit/front.py": "from . import kernels\nimport beside, torch\nfrom emolet import LFST",
        "kit/kernels.py": "from .deep.er import SIZE",
        "kit/deep/er.py": "SIZE = 1",
        "kit/unused.py": "",
        "beside.py": "",
    }
    Path("kit/deep").mkdir(parents=True)
    for name, text in files.items():
        Path(name).write_text(text)

    def identity():
        return Code().of_settings(settings("kit.front:Mine"))

    for name in files:
        before = identity()
        Path(name).write_text(f"# A remark.\n\n{files[name]}")
        assert identity() == before
        Path(name).write_text(f"{files[name]}\nX = 1")
        assert (identity() == before) == (name == "kit/unused.py"), name
    Path("kit/front.py").write_text("from emolet import LEAF")
    code = Code()
    code.of_settings(settings("kit.front:Mine"))
    reached = {path.stem for path, file in code.files.items() if file.digests}
    assert {"leaf", "pcen"} <= reached and "lfst" not in reached and "kit" not in sys.modules
    Path("kit/front.py").write_text("def (")
    with pytest.raises(InputError, match=r"front\.py, line 1"):
        identity()
    with pytest.raises(InputError, match=r"no module 'kit\.back'"):
        Code().of_settings(settings("kit.back:Mine"))


def test_fixed_random_kernels_are_always_the_same():
    fixed = "torch.randn_like(cosines), requires_grad=False"
    Path("my_frontends.py").write_text(SOURCE.replace("cosines * torch.hann_window(taps)", fixed))
    state = torch.get_rng_state()
    first = build_frontend(settings(trainable=False), 8000)
    assert torch.equal(state, torch.get_rng_state())
    torch.manual_seed(5)
    assert torch.equal(first.kernels, build_frontend(settings(trainable=False), 8000).kernels)


@pytest.mark.parametrize(
    ("old", "new", "keys", "message"),
    [
        ("", "", {"trainable": False}, "set `trainable: true`"),
        ("", "", {"path": "my_frontends:Simple", "output": "array"}, "set `trainable: false`"),
        ("", "", {"output": "array"}, "set `output: maps`"),
        ("", "", {"options": {"tap": 3}}, "unexpected keyword argument 'tap'"),
        ("", "", {"path": "my_frontends:Filter"}, "no attribute 'Filter'"),
        ("", "", {"path": "my_frontends.Filters"}, "module:Class"),
        ("Filters(Frontend)", "Filters(torch.nn.Module)", {}, "subclass of emolet.Frontend"),
        ("__init__(sample_rate, bands", "__init__(16000, bands", {}, "works at 16000 Hz"),
        ("def frequencies", "def centres_", {}, "needs a method frequencies"),
        ("return self.centres", "return self.centres[1:]", {}, "must have 6 values"),
        (".sqrt()[:, None]", ".sqrt()", {}, r"which is \[1, 1, 6, 16\], not \[1, 6, 16\]"),
        (".sqrt()[", ".sqrt().double()[", {}, "float32"),
        (".sqrt()[", ".log()[", {}, "compressed = True"),
        (" + 1e-12).sqrt()", ").log()", {}, "for silence are not finite"),
        (" + 1e-12", "", {}, "gradient of 'kernels' is not finite"),
        (".sqrt()[", ".sqrt().detach()[", {}, "no gradient"),
        ("pad(wave,", "pad(wave / wave.max(),", {}, "change with its batch"),
        ("self.kernels, padding", "self.kernel, padding", {}, r"my_frontends.py, line 19: AttributeError"),
    ],
)
def test_a_broken_contract_is_named(old, new, keys, message):
    assert old in SOURCE
    Path("my_frontends.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(InputError, match=message):
        build_frontend(settings(**keys), 8000)


def test_a_solved_model_refuses_a_front_end_that_must_be_trained():
    definition = {"frontend": settings(output="array").model_dump(), "model": {"kind": "svm"}}
    with pytest.raises(InputError, match="cannot train a front-end"):
        Study.parse({"definitions": {"mine": definition}}).system("mine").cached  # noqa: B018
