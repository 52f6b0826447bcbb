import json
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import recall_score

from emolet.corpora.builtin import CORPORA
from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.subgroups import subgroup_rows, subgroups
from emolet.pipeline.publishing import publish
from emolet.report.result_tables import write_tables
from emolet.store.privacy import Openness
from emolet.store.published import read_cells
from tests.evaluation.study import corpus, write_study

CLIPS = corpus(12)
WHO, ROW = CLIPS["speaker"].astype(int), pd.Series(range(len(CLIPS)))
AGES = WHO.map(dict(enumerate([21, 22, 25, 29, 30, 34, 35, 41, 50, 58, 61, 74]))).astype(str)
GENDERS = WHO.mod(2).map({0: "female", 1: "male"})


def study(root, clips=CLIPS, reader="table", **columns):
    cells = write_study(root, {"lfst": 0.7}, clips, reader=reader)
    (root / "clips.json").write_text('{"preprocessing": {}}')
    for record in root.glob("*/*/cell.json"):
        settings = {"frontend": {}, "model": {}, "training": {}}
        record.write_text(json.dumps(json.loads(record.read_text()) | {"settings": settings}))
    clips[["clip_id"]].assign(**columns).to_parquet(root / "attributes.parquet")
    return [replace(cell, attributes=root / "attributes.parquet") for cell in cells]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    columns = {
        "gender": GENDERS.mask(ROW % 7 == 0, GENDERS.str.title())
        .mask(WHO == 0, "n/a")
        .mask(WHO == 1, "Other"),
        "age": AGES,
        "years": AGES.mask(WHO == 0, "-1").mask(WHO == 1, "unknown").mask(ROW == 100, "thirty"),
        "snr": (ROW / 10).astype(str).str.replace(".", ","),
        "intensity": (ROW // 3 % 2 + 1).astype(str),
        "sentence": "this is what was said in take " + (ROW % 2).astype(str),
        "remark": pd.Series("clipped", ROW.index).where(ROW < 9, "").mask(ROW < 5, "noisy"),
        "serial": (ROW + 1000).astype(str),
        "Session ID": (WHO + 100).astype(str),
        "badge": "00" + WHO.astype(str),
        "name": "person " + CLIPS["speaker"],
        "original": "take" + ROW.astype(str),
        "valence": CLIPS["label"].str[0],
        "site": "Berlin",
    }
    (comparison,) = read_comparisons(study(tmp_path_factory.mktemp("study"), **columns))
    return {name: values.value_counts(sort=False).to_dict() for name, values in subgroups(comparison).items()}


def test_only_columns_with_a_few_kinds_of_clips_give_subgroups(found):
    assert list(found) == ["gender", "age", "years", "snr", "intensity"]
    assert found["gender"] == {"Other": 18, "female": 90, "male": 90}


def test_numbers_fall_into_three_ranges_without_the_unknown_ones(found):
    assert found["age"] == {"21 to 29": 72, "30 to 41": 72, "50 to 74": 72}
    assert found["years"] == {"25 to 34": 71, "35 to 50": 54, "58 to 74": 54}
    assert list(found["snr"]) == ["0 to 7.1", "7.2 to 14.3", "14.4 to 21.5"]


def test_attributes_reach_the_predictions_and_the_scores_resample_speakers(tmp_path):
    site = WHO.map(lambda number: "=A1" if number else "annex")
    write_tables(study(tmp_path / "cells", gender=GENDERS, site=site, seed="x", p_value="y"), tmp_path)
    predictions = pd.read_parquet(tmp_path / "predictions.parquet")
    assert {"table_seed", "table_p_value"} <= {*predictions} and len(predictions) == len(CLIPS)
    rows = pd.read_csv(tmp_path / "subgroups.csv").set_index("value")
    women = predictions[predictions["gender"] == "female"]
    assert (women["speaker"].astype(int) % 2 == 0).all()
    row = rows.loc["female"]
    assert row["uar"] == pytest.approx(recall_score(women["label"], women["predicted"], average="macro"))
    assert row["uar_low"] < row["uar"] < row["uar_high"]
    assert (row["resampled"], row["units"], row["clips"]) == ("speakers", 6, 108)
    assert rows.loc["annex", "resampled"] == "clips"


@pytest.mark.parametrize("openness", [Openness.PRIVATE, Openness.NAMES])
def test_attributes_are_published_only_with_the_names(openness, tmp_path):
    cells = study(
        tmp_path / "cells", reader="librispeech", diagnosis=GENDERS.map({"female": "xq1", "male": "xq2"})
    )
    said = publish(cells, tmp_path / "published", {"corpus": openness})
    tables = [pd.read_parquet(file).to_csv() for file in (tmp_path / "published").rglob("*.parquet")]
    is_public = openness == Openness.NAMES
    assert any("xq1" in table for table in tables) == is_public == ("attributes" not in said)
    assert len(subgroup_rows(*read_comparisons(read_cells(tmp_path / "published")))) == 2 * is_public


def test_built_in_corpora_have_the_genders_that_their_papers_count(tmp_path):
    counts = {"emodb": (5, 5), "ravdess": (12, 12), "cremad": (43, 48), "banglaser": (17, 17)}
    counts |= {"iemocap": (5, 5), "audiomnist": (12, 48)}
    for name, (female, male) in counts.items():
        assert Counter(CORPORA[name].genders.values()) == {"female": female, "male": male}
    clips = corpus(["03", "08", "09", "10", "11"])
    (comparison,) = read_comparisons(write_study(tmp_path, {"lfst": 0.7}, clips, reader="emodb"))
    assert subgroup_rows(comparison).set_index("value")["speakers"].to_dict() == {"female": 2, "male": 3}
