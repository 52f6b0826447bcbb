import ast
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
# Each may import only from those before it.
LAYERS = [
    *("errors", "atomic", "shutdown", "startup", "progress_bar", "device", "parallel"),
    *("encoders", "config", "audio", "descriptors", "frontends"),
    *("models", "corpora", "store", "evaluation", "training", "inference", "measures", "report", "pipeline"),
    *("cli", "__main__", "__init__"),
]
FORBIDDEN = {
    ("frontends", "models"): {"pandas", "soundfile", "emolet.atomic"},
    ("config", "corpora", "descriptors", "evaluation", "report"): {
        "torch",
        "emolet.frontends",
        "emolet.models",
    },
    ("evaluation", "report"): {"emolet.training", "emolet.inference", "emolet.measures"},
    ("inference",): {"emolet.training"},
    tuple(LAYERS[: LAYERS.index("pipeline")]): {"snakemake"},
}


def imports(package):
    """Other libraries and packages of emolet that it imports, anywhere in its files."""
    files = [*(SOURCE / "emolet" / package).rglob("*.py"), *SOURCE.glob(f"emolet/{package}.py")]
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in (f"{getattr(node, 'module', '')}.{alias.name}".strip(".") for alias in node.names):
                yield ".".join(name.split(".")[: 2 if name.startswith("emolet") else 1])


@pytest.mark.parametrize("package", sorted({path.stem for path in SOURCE.glob("emolet/*")} - {"__pycache__"}))
def test_imports_point_one_way(package):
    forbidden = {f"emolet.{later}" for later in LAYERS[LAYERS.index(package) + 1 :]}
    forbidden.update(*(names for packages, names in FORBIDDEN.items() if package in packages))
    assert not forbidden & set(imports(package))


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("pipeline.hooks", "numpy pandas torch"),
        ("pipeline.script", "numpy pandas snakemake torch"),
        ("evaluation.metrics", "pandas scipy torch"),
        ("report.result_tables", "scipy.stats torch"),
        ("corpora.splits", "scipy torch"),
        ("corpora.clips", "torch"),
        ("descriptors.summary", "torch"),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, emolet.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=SOURCE)
    assert not set(loaded.split()) & set(heavy.split())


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
