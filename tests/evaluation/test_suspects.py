import json

import numpy as np
import pandas as pd
import pytest

from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.suspects import suspect_labels
from emolet.report.result_tables import write_tables
from emolet.report.sections import suspects
from tests.evaluation.study import write_study

COLUMNS = ["p_angry", "p_happy", "p_sad"]


def say(cells, system, clip, *probabilities):
    """Set the system's predictions of a clip, one after the other."""
    waiting = list(probabilities)
    for file in (cell.folder / "predictions.parquet" for cell in cells if cell.system == system):
        rows = pd.read_parquet(file)
        if (rows["clip_id"] == clip).any():
            rows.loc[rows["clip_id"] == clip, COLUMNS] = np.float32(waiting.pop(0))
            rows.to_parquet(file)


def test_the_best_system_by_validation_is_averaged_over_repeats_and_protocols(tmp_path):
    speaker = write_study(tmp_path / "a", {"lucky": 1, "best": 1}, seeds=10)
    random = write_study(tmp_path / "b", {"best": 1}, protocol="random")
    for file in (cell.folder / "cell.json" for cell in speaker if cell.system == "best"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"validation": {"accuracy": 0.9}}))
    # Each of these clips has the label angry.
    say(speaker, "lucky", "00-000", [0, 1, 0], [0, 1, 0])
    for clip, (*twice, once) in {
        "01-000": ([0.1, 0.8, 0.1], [0.2, 0.7, 0.1], [0.3, 0.6, 0.1]),
        "02-000": ([0, 0.4, 0.6], [0, 0.4, 0.6], [0, 0.4, 0.6]),
        "03-000": ([0, 0, 1], [1, 0, 0], [1, 0, 0]),
    }.items():
        say(speaker, "best", clip, *twice)
        say(random, "best", clip, once)
    write_tables(speaker + random, tmp_path)
    found = pd.read_csv(tmp_path / "suspect_labels.csv")
    assert found.to_dict("list") == {
        "dataset": ["corpus", "corpus"],
        "clip_id": ["02-000", "01-000"],
        "label": ["angry", "angry"],
        "predicted": ["sad", "happy"],
        "probability": pytest.approx([1, 0.8]),
    }
    (section,) = suspects.sections(read_comparisons(speaker + random))
    assert "| 01-000 | angry | happy | 0.8000 |" in section.items[0].render("md")


def test_a_class_that_training_lacked_is_no_suspect(tmp_path):
    cells = write_study(tmp_path, {"one": 1})
    say(cells, "one", "00-000", [np.nan, 1, 0])
    assert suspect_labels(read_comparisons(cells)).empty and not suspects.sections(read_comparisons(cells))
