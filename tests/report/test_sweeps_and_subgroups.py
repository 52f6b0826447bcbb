"""The report's sections on sweeps and subgroups."""

import pandas as pd
import pytest

from emolet.evaluation.comparisons import read_comparisons
from emolet.report.figures.style import report_style
from emolet.report.sections import corpora, subgroups, sweeps
from emolet.report.sections.corpora import gender_ratios
from tests.evaluation.test_subgroups import AGES, CLIPS, GENDERS, WHO, study
from tests.evaluation.test_sweeps import BAD, swept_study


def test_a_sweep_shows_validation_scores_and_each_folds_choice(tmp_path):
    (section,) = sweeps.sections(read_comparisons(swept_study(tmp_path, [(BAD, 4)])))
    plot, table = section.items
    assert table.shown.columns[1:].tolist() == ["model.dropout", "Validation accuracy", "Chosen in folds"]
    assert table.body == [["own", "0.1", "40.0", "0, 1, 4"], ["own", "0.5", "70.0 †1/5", "2, 3"]]
    with report_style():
        (axes,) = plot.draw().axes
    assert axes.lines[0].get_ydata() == pytest.approx([40, 70]) and axes.get_xlabel() == "model.dropout"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0.1", "0.5"]


def test_each_attribute_gets_a_table_under_a_safe_name(tmp_path):
    odd = WHO.map(lambda number: "<b>&_%" if number else "$1")
    columns = {"Age": AGES.mask(WHO == 3, ""), "../age": odd, "性别": GENDERS}
    (section,) = subgroups.sections(read_comparisons(study(tmp_path, **columns)))
    stems = [table.name.removesuffix("_corpus_speaker") for table in section.items]
    assert stems == ["subgroups_age", "subgroups_age_2", "subgroups__3"]
    ages, others, _ = section.items
    assert [name for name, _ in ages.groups] == ["", "21 to 30", "34 to 50", "58 to 74"]
    assert "Left out for lack of a value: 18 clips." in ages.notes
    assert any("For $1, intervals resample clips" in note for note in others.notes)
    assert "<b>&" not in others.render("html") and r"\&\_\%" in others.render("tex")


def test_table_5_counts_speakers_by_gender(tmp_path):
    cells = study(
        tmp_path, CLIPS.assign(samples=8000), Sex=WHO.map(lambda number: "F" if number < 5 else "m")
    )
    (tmp_path / "clips.json").write_text('{"preprocessing": {"sample_rate": 8000}}')
    (section,) = corpora.sections(read_comparisons(cells))
    assert section.items[0].shown["Male/female"].tolist() == ["7/5"]
    assert not gender_ratios(pd.DataFrame({"male": [None], "female": [None]}))
