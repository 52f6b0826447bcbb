import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("analysis.cells", "numpy pandas torch"),
        ("analysis.metrics", "pandas scipy torch"),
        ("analysis.tables", "scipy.stats torch"),
        ("descriptors.summary", "torch"),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, emolet.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & set(heavy.split())
