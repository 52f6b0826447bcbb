"""Choosing within each fold, and several numbers of folds."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.publishing import publish
from emolet.report.result_tables import write_tables
from emolet.store.published import read_cells
from tests.evaluation.study import write_study

GOOD, BAD = "own+dropout=0.1", "own+dropout=0.5"
# Always right on the test set, and always wrong. On validation, the wrong one is better on average.
VALIDATED = {GOOD: [0.6, 0.6, 0.1, 0.1, 0.6], BAD: [0.5, 0.5, 0.9, 0.9, 0.5], "lfst": [0.5] * 5}


def swept_study(root, diverged=(), **fields):
    cells = write_study(root, {GOOD: 1, BAD: 0, "lfst": 0.7}, diverged=diverged, **fields)
    (root / "clips.json").write_text('{"preprocessing": {}}')
    for cell in cells:
        record = json.loads((cell.folder / "cell.json").read_text())
        record["settings"] = {"frontend": {}, "model": {}, "training": {}}
        if "validation" in record:
            record["validation"]["accuracy"] = VALIDATED[cell.system][cell.seed % 5]
        (cell.folder / "cell.json").write_text(json.dumps(record))
    values = {GOOD: {"model.dropout": 0.1}, BAD: {"model.dropout": 0.5}}
    return [replace(cell, point=values.get(cell.system, {})) for cell in cells]


def test_each_fold_chooses_on_its_own_validation_set(tmp_path):
    write_tables(swept_study(tmp_path / "cells"), tmp_path)
    table = pd.read_csv(tmp_path / "table3.csv").set_index("system")
    assert table.index.tolist() == ["own", "lfst"] and table.loc["own", "accuracy"] == pytest.approx(0.6)
    sweep = pd.read_csv(tmp_path / "sweep.csv")
    assert len(sweep) == 10 and "accuracy" not in sweep
    assert sweep[sweep["chosen"]]["model.dropout"].tolist() == [0.1, 0.1, 0.5, 0.5, 0.1]


def test_a_fold_diverges_only_with_all_its_points(tmp_path):
    (comparison,) = read_comparisons(swept_study(tmp_path, [(BAD, 2), (BAD, 4), (GOOD, 4)]))
    assert comparison.diverged("own") == 1
    assert [cell.point["model.dropout"] for cell in comparison.finished("own")] == [0.1, 0.1, 0.1, 0.5]


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (["a+lr0.1", "a+lr0.01", "a+paper+lr0.1"], ["a", "a+paper+lr0.1"]),
        (["a", "a+lr0.1", "a+lr0.01"], ["a", "a+sweep"]),
    ],
)
def test_learning_rates_are_a_sweep(names, rows, tmp_path):
    (comparison,) = read_comparisons(write_study(tmp_path, dict.fromkeys(names, 0.5)))
    assert comparison.systems == rows and comparison.every_point.systems == names


def test_published_cells_give_the_same_choice_and_an_unfinished_fold_waits(tmp_path):
    cells, root = swept_study(tmp_path / "cells"), tmp_path / "published"
    shutil.rmtree(next(cell.folder for cell in cells if (cell.system, cell.seed) == (BAD, 3)))
    assert "2 not finished yet" in publish(cells, root)
    (comparison,) = read_comparisons(read_cells(root))
    chosen = {cell.seed: cell.point["model.dropout"] for cell in comparison.finished("own")}
    assert chosen == {0: 0.1, 1: 0.1, 2: 0.5, 4: 0.1}


def test_two_numbers_of_folds_stay_apart_in_tables_and_when_published(tmp_path):
    five, ten = (swept_study(tmp_path / str(folds), folds=folds, seeds=folds) for folds in (5, 10))
    expected = [("speaker", 5), ("speaker_10fold", 10)]
    write_tables(five + ten, tmp_path)
    table = pd.read_csv(tmp_path / "table3.csv").query("system == 'lfst'")
    assert list(zip(table["protocol"], table["folds"], strict=True)) == expected
    assert table["dataset"].tolist() == ["corpus"] * 2 and table["clips"].tolist() == [180] * 2
    for cells in (five, ten, ten + five):
        publish(cells, tmp_path / "published")
    published = read_comparisons(read_cells(tmp_path / "published"))
    assert [(one.protocol, one.folds) for one in published] == expected
    assert [len(one.trials) for one in published] == [15, 30]
