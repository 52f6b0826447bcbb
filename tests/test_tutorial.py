"""examples/tutorial.ipynb, as a user runs it: from a new model and a sweep to a two-column PDF."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOK = ROOT / "examples/tutorial.ipynb"


def test_it_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(NOTEBOOK, 4).cells)


@pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs LaTeX and poppler")
def test_it_runs_from_a_new_model_to_a_pdf(tmp_path):
    client = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=900)
    variables = {"PYTHONPATH": str(ROOT / "src"), "IPYTHONDIR": str(tmp_path / "ipython")}
    client.execute(cwd=tmp_path, env=os.environ | variables)

    results = tmp_path / "tutorial/results"
    table = pd.read_csv(results / "tables/table3.csv").set_index("system")
    assert table.index.tolist() == ["logmel", "time_delay"] and table.loc["time_delay", "uar"] > 0.5
    sweep = pd.read_csv(results / "tables/sweep.csv")
    best = sweep.groupby("fold")["validation_accuracy"].max()
    assert sweep[sweep["chosen"]].set_index("fold")["validation_accuracy"].to_dict() == best.to_dict()
    records = [json.loads(file.read_bytes()) for file in results.glob("cells/demo/final/*/*/cell.json")]
    final = json.loads((results / "models/demo/time_delay.json").read_bytes())
    assert len(records) == 2 and final["calibration"]["clips"] == 252
    assert final["validation"]["accuracy"] == max(record["validation"]["accuracy"] for record in records)

    text = " ".join(subprocess.check_output(["pdftotext", results / "paper.pdf", "-"], text=True).split())
    score = f"{100 * table.loc['time_delay', 'accuracy']:.1f}"
    for words in ("Table 1:", "Figure 1:", "Time delay (ours)", score, "model.options.hidden", "synthetic"):
        assert words in text
    assert "??" not in text and "Overfull" not in (results / "paper.log").read_text(errors="replace")
