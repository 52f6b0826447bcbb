"""A front-end and a model each take one file and one line, as docs/development.md shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import emolet

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/guides/own-method.md").read_text(encoding="utf-8")
DEVELOPMENT = (ROOT / "docs/development.md").read_text(encoding="utf-8")
FRONTEND = re.findall(r"```python[^\n]*\n(.*?)```", PAGE, re.DOTALL)[0].replace(
    "taps=201", "f_min, f_max, taps"
)
FRONTEND_LINE, MODEL, MODEL_LINE = re.findall(r"```py\n(.*?)```", DEVELOPMENT, re.DOTALL)

TRAIN = """
import pickle, sys
from pathlib import Path
from emolet.config.study import Study

system = Study.parse({study!r}).system({name!r})
assert "torch" not in sys.modules and pickle.loads(pickle.dumps(system)) == system

import emolet
from tests.small_corpus import clips_of, train

clips = clips_of(Path({table!r}), Path("clips"), speech=False)
model = emolet.load(train(system, clips, Path("cell")) / "model.safetensors")
print(model.card.system == system, {shown}, model.card.validation["uar"] > 0.5)
"""
SMALL = {"frontend": {"bands": 12}, "training": {"epochs": 8, "batch_size": 8, "learning_rate": 0.01}}


@pytest.fixture
def add_and_train(small_corpus, tmp_path):
    """Adds a file and a line to a copy of the package, and trains a system with that copy."""

    def run(file, source, table, line, study, name, shown):
        package = shutil.copytree(Path(emolet.__file__).parent, tmp_path / "emolet")
        (package / file).write_text(source)
        tables = package / "config/builtin/__init__.py"
        assert line.count("\n") == 1
        tables.write_text(re.sub(rf"(?m)^{table}: .*\n", rf"\g<0>    {line}", tables.read_text()))
        code = TRAIN.format(study=study, name=name, table=str(small_corpus), shown=shown)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


def test_a_front_end_takes_one_file_and_one_line(add_and_train):
    study = SMALL | {"frontend": {"bands": 12, "taps": "65"}, "recipe": "clean"}
    shown = "system.reads_waveforms, list(model.classifier.frontend.kernels.shape)"
    found = add_and_train(
        "frontends/filters.py", FRONTEND, "FRONTENDS", FRONTEND_LINE, study, "filters", shown
    )
    assert found == "True True [12, 1, 65] True"


def test_a_model_takes_one_file_and_one_line(add_and_train):
    study = SMALL | {
        "definitions": {"stft_mean": {"base": "stft", "model": {"kind": "mean"}}},
        "recipe": "clean",
    }
    shown = "model.classifier.layers[0].out_features"
    assert (
        add_and_train("models/mean.py", MODEL, "MODELS", MODEL_LINE, study, "stft_mean", shown)
        == "True 64 True"
    )
