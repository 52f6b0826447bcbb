from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from emolet.config.builtin.dual_stream import SYSTEMS
from emolet.config.study import Study
from emolet.descriptors.summary import FEATURES
from emolet.evaluation.comparisons import read_comparisons
from emolet.report.figures.style import report_style
from emolet.report.papers.dual_stream import sections
from emolet.report.section import Plot
from tests.evaluation.study import corpus
from tests.report.full_study import write_full_study

ACCURACIES = {"dual_stream": 0.85, "dual_stream_no_rl": 0.85, "dual_stream_no_mfcc": 0.4, "svm": 0.6}


def study(root, accuracies=ACCURACIES, manifest=None, **options):
    settings = {name: Study.parse({}).system(name).model_dump(mode="json") for name in accuracies}
    return [
        _with_own_files(entry) if entry.system == "dual_stream" else entry
        for entry in write_full_study(root, accuracies, manifest, settings=settings, **options)
    ]


def _with_own_files(entry):
    history = entry.folder / "history.csv"
    pd.read_csv(history).assign(reward=0.5, train_accuracy=0.6, entropy=1.0).to_csv(history, index=False)
    numbers = {"mean": entry.seed + 1, "std": 1, "min": 0, "max": 9, "low": 0, "high": 9, "counts": [1, 2]}
    gan = [
        row | {"source": source, "clips": 3, "method": "gan"}
        for source, spread in (("real", 1.0), ("generated", 0.1 * entry.seed))
        for row in [
            *({"level": "feature", "name": name, **numbers} for name in FEATURES),
            {"level": "class", "name": "sad", "copies": 0}
            | dict.fromkeys(["diversity", "nearest_fellow", "nearest_real"], spread),
        ]
    ]
    drops = [{"level": "feature", "name": name, "drop": n / 1000} for n, name in enumerate(FEATURES)]
    tables = {"gan": gan, "importance": [*drops, {"level": "family", "name": "mfcc", "drop": 0.2}]}
    for name, rows in tables.items():
        pd.DataFrame(rows).to_parquet(entry.folder / f"{name}.parquet")
    return replace(entry, attachments={name: entry.folder / f"{name}.parquet" for name in tables})


def items_of(entries):
    found = sections(read_comparisons(entries))
    return {item.name.removeprefix("dual_stream_"): item for section in found for item in section.items}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    root, languages = tmp_path_factory.mktemp("study"), corpus(["German", "Greek", "French"], 60)
    languages = languages.assign(language=languages["speaker"], clustered=True)
    return [
        *study(root / "r", dataset="r", reader="ravdess", protocol="random"),
        *study(root / "c", {"dual_stream": 0.7}, languages, dataset="c", reader="css10", protocol="random"),
    ]


@pytest.fixture(scope="module")
def items(cells):
    return items_of(cells)


def scikit_scores(tested):
    means = precision_recall_fscore_support(tested["label"], tested["predicted"], average="macro")[:3]
    return [accuracy_score(tested["label"], tested["predicted"]), *means]


def test_every_table_and_figure_is_made(items):
    stems = {name.split("_")[0] for name in items}
    assert stems == {f"table{n}" for n in range(2, 11)} | {f"figure{n}" for n in range(7, 13)}
    with report_style():
        figures = {name: item.draw() for name, item in items.items() if isinstance(item, Plot)}
    assert all(
        "r (random split)" in items[name].caption and not one.get_suptitle() for name, one in figures.items()
    )
    ticks = [label.get_text() for label in figures["figure10_features_r_random"].axes[0].get_yticklabels()]
    assert ticks == list(FEATURES)[::-1][:25]


def test_scores_agree_with_scikit_learn_and_scipy(cells, items):
    ravdess, css10 = (comparison.predictions_of("dual_stream") for comparison in read_comparisons(cells))
    columns = ["accuracy", "precision", "recall", "f1"]
    np.testing.assert_allclose(items["table6"].rows[columns], [scikit_scores(ravdess), scikit_scores(css10)])
    languages = [scikit_scores(rows) for _, rows in css10.groupby("speaker")]
    np.testing.assert_allclose(items["table10_c_random"].rows[columns], languages)
    folds = [scikit_scores(rows) for _, rows in ravdess.groupby("seed")]
    bounds = stats.ttest_1samp(folds, 0).confidence_interval()
    np.testing.assert_allclose(items["table9_r_random"].rows[["low", "high"]].T, bounds)
    assert items["table2_distances_r_random"].shown["Diversity"].tolist() == ["1.00", "0.20"]


def test_each_system_is_in_its_own_table_with_its_verdict(items):
    verdicts = {
        n: items[f"table{n}_r_random"].rows.set_index("system")["verdict"].dropna() for n in (4, 7, 8)
    }
    assert {number: found.to_dict() for number, found in verdicts.items()} == {
        4: {"svm": "worse"},
        7: {"dual_stream_no_rl": "cannot tell"},
        8: {"dual_stream_no_mfcc": "worse"},
    }


def test_the_papers_numbers_stand_only_in_reported_columns_beside_its_corpora(items, tmp_path):
    rows = items["table4_r_random"].rows.set_index("system")
    assert len(rows) == 12 and list(rows["accuracy"].dropna().index) == ["dual_stream", "svm"]
    assert rows["reported_accuracy"][["dual_stream", "EMD"]].tolist() == [0.942, 0.87]
    assert items["table10_c_random"].shown["Reported accuracy"].tolist() == ["90.7", "90.5", ""]
    assert "cluster labels" in items["table6"].shown["Dataset"][1]
    tables = [item for item in items_of(study(tmp_path, seeds=2)).values() if not isinstance(item, Plot)]
    assert tables and all(table.shown.filter(like="Reported").columns.empty for table in tables)


def test_a_system_with_fewer_seeds_is_named_under_its_table(cells):
    found = items_of(
        [cell for cell in cells if cell.dataset == "r" and (cell.system, cell.seed) != ("svm", 4)]
    )
    named = {n: any("counterpart: SVM" in note for note in found[f"table{n}_r_random"].notes) for n in (4, 7)}
    assert named == {4: True, 7: False}


def test_a_study_may_lack_anything(tmp_path):
    assert not items_of(study(tmp_path / "other", {"svm": 0.5}, seeds=1))
    bare = study(tmp_path / "bare", seeds=1, diverged=[("svm", 0)])
    found = items_of([replace(entry, attachments={}) for entry in bare])
    assert found["table4_corpus_speaker"].shown.loc[1, ["System", "Accuracy"]].tolist() == ["SVM†", "none"]
    assert not any(name.startswith(("table2", "table9", "figure10")) for name in found)


@pytest.mark.parametrize("name", ["dual_stream", "dual_stream_cpu"])
def test_the_study_files_run_every_system(name):
    parsed = Study.parse(yaml.safe_load((Path(__file__).parents[2] / f"config/{name}.yaml").read_text()))
    assert {entry.system for entry in parsed.entries()} >= set(SYSTEMS)
