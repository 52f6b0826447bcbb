"""An adapted system is marked wherever it shows, and never outranks the others."""

import pandas as pd
import pytest

from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.selection import by_validation, candidates, ranked, reference
from emolet.report.result_tables import write_tables
from emolet.report.sections import answer
from tests.report.full_study import write_full_study
from tests.report.test_page import write_report

SETTINGS = {"tuned": {"frontend": {"kind": "pretrained"}, "model": {"kind": "probe", "adapt": True}}}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    accuracies = {"tuned": 0.99, "stft": 0.4, "logmel": 0.75}
    return write_full_study(tmp_path_factory.mktemp("cells"), accuracies, settings=SETTINGS)


def test_it_is_ranked_last_and_is_neither_best_nor_the_reference(cells):
    (comparison,) = read_comparisons(cells)
    assert ranked(comparison) == ["logmel", "stft", "tuned"] and candidates(comparison) == ["logmel", "stft"]
    assert reference(comparison) == "stft" and by_validation(comparison, comparison.systems)[-1] == "tuned"
    (passage,) = answer.sections([comparison])[0].items
    assert passage.heading.endswith("Log-mel is best") and "Ranked apart" in passage.text


def test_every_table_marks_it(cells, tmp_path):
    lines = write_tables(cells, tmp_path / "tables").splitlines()
    assert [line.split("  ")[0] for line in lines if "* [" in line] == ["Log-mel"]
    write_report(cells, tmp_path)
    for file in tmp_path.rglob("*.md"):
        rows = [line for line in file.read_text().splitlines() if line.startswith("|")]
        assert all(row.count("tuned") == row.count("tuned (adapted)") for row in rows), file
    for file in tmp_path.rglob("*.csv"):
        if "system" in (rows := pd.read_csv(file)) and "tuned" in set(rows["system"]):
            assert rows["adapted"].equals(rows["system"] == "tuned"), file


def test_alone_it_is_said_to_have_heard_the_speakers(cells):
    comparisons = read_comparisons([cell for cell in cells if cell.system == "tuned"])
    (passage,) = answer.sections(comparisons)[0].items
    assert "heard only without labels" in passage.text and "never heard" not in passage.text
