import subprocess
import sys
from pathlib import Path

import pytest

from emolet.pipeline import fingerprints

SOURCE = Path(__file__).parents[1] / "src"


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("analysis.cells", "numpy pandas torch"),
        ("analysis.metrics", "pandas scipy torch"),
        ("analysis.tables", "scipy.stats torch"),
        ("corpora.clips", "torch"),
        ("descriptors.summary", "torch"),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, emolet.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & set(heavy.split())


@pytest.mark.parametrize(
    ("packages", "forbidden"),
    [
        (
            ("frontends", "models"),
            ("snakemake", "pathlib", "pandas", "emolet.corpora", "emolet.training", "emolet.pipeline"),
        ),
        (
            ("analysis", "figures", "report", "corpora", "descriptors", "config"),
            ("torch", "emolet.frontends", "emolet.models", "emolet.training"),
        ),
        (("speech",), ("emolet.corpora", "emolet.config", "emolet.training", "soundfile")),
        (("training", "inference", "measures"), ("snakemake", "emolet.pipeline", "emolet.report")),
    ],
)
def test_imports_point_one_way(packages, forbidden):
    for file in (file for package in packages for file in (SOURCE / "emolet" / package).rglob("*.py")):
        module = ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
        assert not [name for name in fingerprints.imported_modules(module) if name.startswith(forbidden)], (
            module
        )


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "emolet", "--help"],
        capture_output=True,
        text=True,
        cwd=SOURCE,
    )
    imported = {line.rpartition("| ")[2].strip() for line in run.stderr.splitlines()}
    assert (
        "predict" in run.stdout
        and "emolet.cli.main" in imported
        and not imported & {"torch", "pandas", "numpy"}
    )
