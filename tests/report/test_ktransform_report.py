import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from emolet.config.study import Study
from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.scattering_grid import grid_cells
from emolet.frontends.ktransform.transform import KTransform
from emolet.measures.presets import presets
from emolet.report.caveats import advantages
from emolet.report.figures.kernels import kernel_figure, outline
from emolet.report.papers.ktransform import sections
from emolet.report.table import Table
from emolet.store.cells import FORMAT_VERSION
from tests.evaluation.study import write_study

# The rate that is best on the test set is the worse one on validation.
TESTED = {"ktransform_joint+lr0.001": 1.0, "ktransform_joint+lr0.005": 0.0, "sinc_joint+paper+lr0.001": 1.0}
VALIDATED = dict(zip(TESTED, (0.5, 0.9, 0.7), strict=True))


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    cells = write_study(
        root, TESTED, seeds=3, diverged=[("ktransform_joint+lr0.005", 2)], reader="audiomnist"
    )
    before = pd.DataFrame(
        {name: row.detach() for name, row in KTransform.from_preset(bands=8).describe().items()}
    )
    after = before.assign(area=[0.5] * 3 + [1.0] * 5)
    for cell in cells:
        record = json.loads((cell.folder / "cell.json").read_text())
        record["settings"] = Study().system(cell.system).model_dump(mode="json")
        record["format_version"] = FORMAT_VERSION
        if "validation" in record:
            record["validation"]["accuracy"] = VALIDATED[cell.system]
        (cell.folder / "cell.json").write_text(json.dumps(record))
        pd.concat({"before": before, "after": after}, names=["stage", "band"]).to_csv(
            cell.folder / "frontend.csv"
        )
    presets(None, None).to_parquet(root / "presets.parquet")
    cells[0] = replace(cells[0], attachments={"presets": root / "presets.parquet"})
    found = sections(read_comparisons(cells))
    return {item.name.replace("_corpus_speaker", ""): item for section in found for item in section.items}


def test_validation_chooses_the_rate_and_a_diverged_cell_is_counted_but_not_scored(items):
    table = items["ktransform_table1"]
    shown = table.shown.query("Recipe == 'default'").set_index("Learning rate")["K-transform"]
    assert shown.to_dict() == {"0.001": "100.0", "0.005": "0.0 †1/3", "on validation": "33.3"}
    assert any("diverged" in note for note in table.notes)
    spreads = items["ktransform_table2"].rows.query("rate_chosen and frontend == 'ktransform'")[
        "accuracy_std"
    ]
    assert spreads.item() == pytest.approx(np.std([0, 0, 1], ddof=1))
    assert items["ktransform_chosen"].rows["learning_rates"].tolist() == ["0.001 (1), 0.005 (2)", "0.001 (3)"]


def test_the_papers_numbers_stand_in_columns_marked_as_reported(items):
    for number, expected in ((1, ["97.8", "12.0", ""]), (2, ["0.1", "31.9", ""])):
        table = items[f"ktransform_table{number}"]
        assert isinstance(table, Table)
        assert table.shown["K-transform, reported by the paper"][:3].tolist() == expected


def test_kernels_under_the_limit_are_marked(items):
    before, after, _ = items["ktransform_kernels_ktransform_joint"].draw().axes
    assert (len(before.patches), len(after.patches), len(after.lines)) == (0, 3, 5)


def test_a_lone_kernel_under_the_limit_is_drawn_among_many():
    bank = pd.DataFrame(
        {name: row.detach() for name, row in KTransform.from_preset(bands=48).describe().items()}
    )
    stages = {"before": bank.assign(area=1.0), "after": bank.assign(area=[1.0, 0.5] + [1.0] * 46)}
    after = kernel_figure(pd.concat(stages, names=["stage", "band"]).reset_index()).axes[1]
    assert (len(after.patches), len(after.lines)) == (1, 16)


def test_one_seed_gives_no_empty_table_of_deviations(tmp_path):
    (section,) = sections(read_comparisons(write_study(tmp_path, TESTED, seeds=1)))
    first, chosen = section.items
    assert "An entry rests on 1 seed." in first.notes and chosen.name.startswith("ktransform_chosen")


def test_an_ellipse_has_its_kernels_covariance():
    kernel = pd.Series(
        {"offset_ms": 1, "frequency": 500, "sigma_t_ms": 3, "sigma_f_hz": 40, "correlation": -0.6}
    )
    points = np.array(outline(kernel))[:, :-1]
    assert np.allclose(np.cov(points, ddof=0) / 2, [[9, -72], [-72, 1600]]) and np.allclose(
        points.mean(1), [1, 500]
    )


def test_every_preset_gets_a_panel(items):
    titles = [axes.get_title() for axes in items["ktransform_presets"].draw().axes[:6]]
    assert titles == ["spectrogram", "mel", "scalogram", "scattering", "chirplet", "super-resolution"]


def test_another_study_has_no_such_section(tmp_path):
    assert sections(read_comparisons(write_study(tmp_path, {"lfst": 0.8}, seeds=1))) == []


@pytest.mark.parametrize(("name", "systems"), [("ktransform", 5 * 2 * 36), ("ktransform_cpu", 36)])
def test_the_study_files_hold_the_whole_grid(name, systems):
    study = Study.parse(yaml.safe_load((Path(__file__).parents[2] / f"config/{name}.yaml").read_text()))
    entries = list(study.entries())
    assert len(set(entries)) == systems
    assert {study.system(entry.system).training.learning_rate for entry in entries} == {0.0002, 0.001, 0.005}


@pytest.mark.parametrize(("recipe", "degraded"), [("clean", ""), ("robust", "SincNet (joint head) and ")])
def test_a_study_under_another_recipe_is_named_so(recipe, degraded, tmp_path):
    cells = write_study(tmp_path, {"sinc_joint": 1.0, "sinc_joint+default": 0.5}, seeds=1)
    for cell in cells:
        record = json.loads((cell.folder / "cell.json").read_text())
        record["settings"] = Study(recipe=recipe).system(cell.system).model_dump(mode="json")
        (cell.folder / "cell.json").write_text(json.dumps(record))
    (comparison,) = read_comparisons(cells)
    assert list(grid_cells(comparison)["recipe"]) == [recipe, "default"]
    assert advantages(comparison, comparison.systems) == [
        f"Trained with added noise, echo or narrow channels: {degraded}SincNet (joint head, default recipe)."
    ]
