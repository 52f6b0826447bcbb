"""A table takes one file and one line: the example of docs/development.md, in a copy of the package."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.report.full_study import write_full_study

ROOT = Path(__file__).parents[2]
WRITE_REPORT = """
import pickle, pathlib
from emolet.evaluation.comparisons import read_comparisons
from emolet.report.page import write_page
from emolet.report.writing import write_parts

cells = pickle.loads(pathlib.Path("cells.pickle").read_bytes())
write_parts(read_comparisons(cells), pathlib.Path("report/parts"))
write_page(pathlib.Path("report.html"))
"""


def test_a_new_module_and_one_line_put_a_table_into_the_page_and_all_formats(tmp_path):
    guide = (ROOT / "docs/development.md").read_text(encoding="utf-8")
    module, line = re.findall(r"```python\n(.*?)```", guide.partition("### A table")[2], re.DOTALL)
    report = shutil.copytree(ROOT / "src/emolet", tmp_path / "src/emolet") / "report"
    (report / "sections/class_sizes.py").write_text(module)
    parts = report / "parts.py"
    parts.write_text(parts.read_text().replace("SECTIONS = {\n", f"SECTIONS = {{\n{line}"))
    cells = write_full_study(tmp_path / "cells", {"lfst": 0.9}, seeds=1, diverged=[("lfst", 0)])
    (tmp_path / "cells.pickle").write_bytes(pickle.dumps(cells))

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    subprocess.run([sys.executable, "-c", WRITE_REPORT], cwd=tmp_path, env=environment, check=True)

    expected = {
        "report.html": '<td class="name">angry</td><td class="number">60</td>',
        "tables/index.md": "- `class_sizes_corpus_speaker`: Clips by class",
        "tables/class_sizes_corpus_speaker.csv": "corpus,speaker,angry,60,",
        "tables/class_sizes_corpus_speaker.md": "| angry | 60 |",
        "tables/class_sizes_corpus_speaker.tex": r"angry & 60 \\",
    }
    for name, text in expected.items():
        assert text in (tmp_path / name).read_text(encoding="utf-8"), name
