import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from emolet.errors import InputError
from emolet.evaluation.mcnemar import holm
from emolet.report.result_tables import write_tables
from tests.evaluation.study import corpus, write_study
from tests.report.full_study import write_full_study

pytestmark = pytest.mark.filterwarnings("error")

TWO = {"stft": 0.6, "lfst": 0.7}
ODD_NAMES = ["NA", "None", "03", "3", "=1+1", "<b>&_%"]


class Results:
    """The files that `write_tables` wrote, by name."""

    def __init__(self, cells, root):
        self.folder = root / "tables"
        self.text = write_tables(cells, self.folder)
        self.forms = [self.text, self["table3.md"], self["table3.tex"]]

    def __getitem__(self, name):
        path = self.folder / name
        if path.suffix == ".csv":
            return pd.read_csv(path, keep_default_na=False, na_values=[""])
        return pd.read_parquet(path) if path.suffix == ".parquet" else path.read_text(encoding="utf-8")

    def says(self, words):
        return all(words in form for form in self.forms)

    def highlighted(self):
        """The systems with a highlighted score, on which the three forms must agree."""
        found = [
            {line.strip("| ").split()[0] for line in form.splitlines() if mark in line}
            for form, mark in zip(self.forms, ["*", "**", r"\textbf"], strict=True)
        ]
        assert found[0] == found[1] == found[2]
        return found[0]


def run(root, *args, **options):
    return Results(write_study(root, *args, **options), root)


@pytest.fixture(scope="module")
def two_repeats(tmp_path_factory):
    return run(tmp_path_factory.mktemp("study"), {"stft": 0.5, "lfst": 0.95, "leaf": 0.5}, seeds=10)


def test_the_files_have_their_documented_columns(two_repeats):
    metrics = [m + end for m in ("accuracy", "macro_f1", "uar") for end in ("", "_low", "_high", "_std")]
    expected = {
        "predictions.parquet": "system seed clip_id speaker label predicted p_angry",
        "splits.parquet": "seed clip_id speaker part",
        "cells.csv": "system seed model",
        "table3.csv": f"system seeds clips {' '.join(metrics)}",
        "mcnemar.csv": "system other only_system only_other p p_holm",
        "differences.csv": "system other metric difference low high verdict",
        "calibration.csv": "system calibration clips accuracy confidence ece",
        "coverage.csv": "system calibration min_confidence coverage accuracy accuracy_low accuracy_high",
        "sweep.csv": "system point seed fold status chosen validation_accuracy",
        "subgroups.csv": "system attribute value speakers clips uar uar_low uar_high resampled",
    }
    others = "table3.md", "table3.tex", "suspect_labels.csv"
    assert {path.name for path in two_repeats.folder.iterdir()} == {*expected, *others}
    for name, columns in expected.items():
        assert {"dataset", "protocol", *columns.split()} <= set(two_repeats[name])
    assert len(two_repeats["splits.parquet"]) == 10 * len(corpus())
    assert two_repeats["cells.csv"]["model"].str.endswith("model.safetensors").all()


def test_scores_are_pooled_and_the_spread_is_over_cells(two_repeats):
    table, predictions = two_repeats["table3.csv"], two_repeats["predictions.parquet"]
    assert table["system"].tolist() == ["stft", "lfst", "leaf"]
    for row in table.itertuples():
        own = predictions[predictions["system"] == row.system]
        assert (row.seeds, row.clips) == (10, len(corpus()))
        assert row.accuracy == pytest.approx(accuracy_score(own["label"], own["predicted"]))
        assert row.macro_f1 == pytest.approx(f1_score(own["label"], own["predicted"], average="macro"))
        assert row.uar == pytest.approx(balanced_accuracy_score(own["label"], own["predicted"]))
        by_cell = (own["label"] == own["predicted"]).groupby(own["seed"]).mean()
        assert row.accuracy_std == pytest.approx(by_cell.std())
        assert two_repeats.says(f"[{100 * row.accuracy_low:.1f}, {100 * row.accuracy_high:.1f}]")
    assert not any("partial" in form for form in two_repeats.forms)


def test_mcnemar_counts_each_clip_once(two_repeats):
    first = two_repeats["predictions.parquet"].query("seed < 5")
    right = first.assign(right=first["label"] == first["predicted"])
    right = right.pivot(index="clip_id", columns="system", values="right")
    # The classes tie, and the first by name wins.
    right["majority"] = corpus().set_index("clip_id")["label"] == "angry"
    tests = two_repeats["mcnemar.csv"]
    assert len(tests) == 6
    for row in tests.itertuples():
        b, c = (right[row.system] > right[row.other]).sum(), (right[row.system] < right[row.other]).sum()
        assert (row.only_system, row.only_other, row.clips) == (b, c, len(corpus()))
        assert row.p == pytest.approx(binomtest(b, b + c).pvalue, rel=1e-9, abs=0)
    np.testing.assert_allclose(tests["p_holm"], holm(tests["p"]))
    assert tests["test"].str.contains("over clips").all()


def test_the_majority_class_comes_from_the_training_set(tmp_path):
    # Angry leads in the test set, in validation and in the whole corpus; sad only in training.
    mostly_angry = corpus(["test", "validation"], 30, ["angry", "angry", "sad"])
    manifest = pd.concat([mostly_angry, corpus(["train"], 3, ["sad", "sad", "angry"])])
    tests = run(tmp_path, {"perfect": 1}, manifest, folds=3, seeds=1)["mcnemar.csv"]
    assert tests[["other", "only_system", "only_other"]].values.tolist() == [["majority", 20, 0]]


def test_only_a_winner_that_beats_every_other_system_is_highlighted(two_repeats, tmp_path):
    assert two_repeats.highlighted() == {"LFST"}
    assert two_repeats.says("LFST beats STFT, LEAF in Acc, UAR and F1. Otherwise the evidence cannot tell")
    close = run(tmp_path, {"poor": 0.2, "stft": 0.9, "lfst": 0.91})
    assert close["differences.csv"]["verdict"].tolist() == ["worse"] * 6 + ["cannot tell"] * 3
    assert close.highlighted() == set()


def test_equal_systems_are_said_to_be_indistinguishable(tmp_path):
    assert run(tmp_path, {"stft": 0.6, "lfst": 0.6}).says("cannot tell any two systems apart")


def test_a_diverged_cell_is_shown_and_its_fold_leaves_both_sides_of_a_pair(tmp_path):
    results = run(tmp_path, TWO, diverged=[("lfst", 2)])
    assert results["table3.csv"][["seeds", "diverged"]].values.tolist() == [[5, 0], [4, 1]]
    assert results.says("1 of 5 cells diverged (LFST)")
    cell = results["cells.csv"].query("status == 'diverged'")
    assert cell[["system", "seed"]].values.tolist() == [["lfst", 2]]
    assert cell[["accuracy", "model"]].isna().all(axis=None)
    shared = results["predictions.parquet"].query("seed != 2")
    accuracy = (shared["label"] == shared["predicted"]).groupby(shared["system"]).mean()
    difference = results["differences.csv"].iloc[0]
    assert difference["difference"] == pytest.approx(accuracy["stft"] - accuracy["lfst"])
    assert (difference["seeds"], difference["unpaired_seeds"]) == (4, 1)
    assert results["mcnemar.csv"]["clips"].tolist() == [144, 180, 144]


@pytest.mark.parametrize("lost", [["lfst"], ["stft", "lfst"]])
def test_a_system_that_always_diverges_keeps_its_row(tmp_path, lost):
    results = run(tmp_path, TWO, diverged=[(system, seed) for system in lost for seed in range(5)])
    assert results["table3.csv"].query("accuracy.isna()")["system"].tolist() == lost
    assert results.says("5 of 5 cells diverged")
    assert results.highlighted() == set()
    assert set(results["differences.csv"]["verdict"]) == {"cannot tell"}
    assert results["mcnemar.csv"].query("system == 'lfst' or other == 'lfst'")["p"].isna().all()


@pytest.mark.parametrize(("seeds", "words"), [(3, "some clips are untested"), (7, "clips count unequally")])
def test_a_partial_repeat_says_so(tmp_path, seeds, words):
    results = run(tmp_path, TWO, seeds=seeds)
    assert results["table3.csv"]["partial_round"].all()
    assert results.says(f"A partial repeat: {words}")


def test_official_seeds_share_their_clips(tmp_path):
    results = run(tmp_path, TWO, protocol="official", folds=1, seeds=3)
    assert results["table3.csv"][["seeds", "clips"]].values.tolist() == [[3, 60]] * 2
    assert set(results["mcnemar.csv"]["clips"]) == {60}


@pytest.mark.parametrize(
    ("manifest", "options", "expected"),
    [
        (corpus(), {}, (10, "speakers")),
        (corpus().assign(group=lambda clips: clips["speaker"]), {}, (10, "speakers")),
        (corpus().assign(group=[f"call{i // 36}" for i in range(180)]), {}, (5, "groups")),
        (corpus([""], 90), {"protocol": "random"}, (90, "clips")),
        (corpus(["alone"], 90), {"protocol": "random"}, (90, "clips")),
        (corpus(), {"folds": 10, "seeds": 1}, (18, "clips")),
    ],
    ids=["speakers", "speakers as groups", "calls", "no speaker", "one speaker", "one test speaker"],
)
def test_the_resampled_unit_is_named(tmp_path, manifest, options, expected):
    results = run(tmp_path, {"stft": 0.6}, manifest, **options)
    row = results["table3.csv"].iloc[0]
    assert (row["units"], row["resampled"]) == expected
    assert row["accuracy_low"] < row["accuracy"] < row["accuracy_high"]
    assert results.says("resample {} {}".format(*expected))


@pytest.mark.parametrize("rows", [[0, 50], range(8)], ids=["two clips", "one speaker"])
def test_a_rare_class_leaves_only_accuracy_an_interval(tmp_path, rows):
    manifest = corpus()
    manifest.loc[list(rows), "label"] = "rare"
    results = run(tmp_path, {"stft": 0.3, "lfst": 0.9}, manifest)
    table = results["table3.csv"]
    assert table[["accuracy_low", "macro_f1", "uar"]].notna().all(axis=None)
    assert table[["macro_f1_low", "uar_high"]].isna().all(axis=None)
    assert results["differences.csv"]["verdict"].tolist() == ["worse", "cannot tell", "cannot tell"]
    assert results.says("UAR and F1 have no interval")


def test_each_protocol_gets_a_table_that_names_it_and_the_kind_of_speech(tmp_path):
    cells = write_study(tmp_path / "a", TWO, dataset="toy", synthetic=True)
    cells += write_study(tmp_path / "b", {"leaf": 0.5}, dataset="phone", simulated=True)
    cells += write_study(tmp_path / "c", TWO, dataset="real", protocol="random")
    results = Results(cells, tmp_path)
    for form in results.forms:
        _, speaker, random = form.split("Protocol: ")
        assert speaker.startswith("unseen speakers") and random.startswith("random")
        assert speaker.index("(synthetic)") < speaker.index("(simulated telephone)") < speaker.index("STFT")
        assert speaker.count("not run") == 9
        assert "synthetic" not in random and "LEAF" not in random
    for path in [*results.folder.glob("*.csv"), *results.folder.glob("*.parquet")]:
        rows = results[path.name]
        assert rows["synthetic"].tolist() == (rows["dataset"] == "toy").tolist()
        assert rows["simulated"].tolist() == (rows["dataset"] == "phone").tolist()


def test_ids_labels_and_names_stay_text(tmp_path):
    results = run(tmp_path, {"=1+1": 0.6, "<b>&_%": 0.6, "a|b*": 0.6}, corpus(ODD_NAMES, classes=ODD_NAMES))
    predictions = results["predictions.parquet"]
    assert set(predictions["label"]) == set(predictions["speaker"]) == set(ODD_NAMES)
    assert results["table3.csv"]["system"].tolist() == ["'=1+1", "<b>&_%", "a|b*"]
    assert set(results["table3.csv"]["units"]) == {len(ODD_NAMES)}
    assert "<b>&_%" in results.text
    assert r"| &lt;b&gt;&amp;\_% " in results["table3.md"] and r"| a\|b\* " in results["table3.md"]
    assert r"\textless{}b\textgreater{}\&\_\% &" in results["table3.tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_odd_names(tmp_path):
    systems = {"stft": 0.2, "[1]": 0.2, '*\\{~^|$#"ä': 0.2, "<b>&_%": 0.95}
    results = run(tmp_path, systems, dataset="a_b&c", simulated=True, diverged=[("stft", 0)])
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table3}\end{document}"
    (results.folder / "page.tex").write_text(page)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    done = subprocess.run(command, cwd=results.folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_the_order_of_rows_and_overlapping_grids_change_nothing(tmp_path):
    cells = write_study(tmp_path, TWO, seeds=7)
    files = list(tmp_path.rglob("*.parquet"))
    before = Results(cells, tmp_path / "before")
    for number, path in enumerate(files):
        pd.read_parquet(path).sample(frac=1, random_state=number).to_parquet(path, index=False)
    after = Results(cells + cells[:3], tmp_path / "after")
    for path in before.folder.iterdir():
        assert path.read_bytes() == (after.folder / path.name).read_bytes(), path.name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"format_version": 99, "status": "finished"}), "format_version 99.*Upgrade"),
        (json.dumps({"format_version": 1, "status": "running"}), "not 'running'"),
        ("[]", "no format_version"),
        ("{", "Cannot read"),
    ],
)
def test_a_bad_record_is_an_error_that_names_it(tmp_path, content, message):
    cells = write_study(tmp_path, TWO, seeds=1)
    (cells[1].folder / "cell.json").write_text(content)
    with pytest.raises(InputError, match=message) as error:
        write_tables(cells, tmp_path / "tables")
    assert str(cells[1].folder / "cell.json") in str(error.value)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows[1:], "does not match.*'00-000'"),
        (lambda rows: rows.assign(label="sad"), "does not match"),
        (lambda rows: pd.concat([rows, rows[:1]]), "'00-000' more than once"),
        (lambda rows: rows.drop(columns="predicted"), "column 'predicted'"),
        (lambda rows: rows.assign(speaker=3), "column 'speaker' with text"),
        (None, "Cannot read"),
    ],
)
def test_bad_predictions_are_an_error_and_nothing_is_written(tmp_path, damage, message):
    cells = write_study(tmp_path, TWO, seeds=1)
    path = cells[1].folder / "predictions.parquet"
    if damage:
        damage(pd.read_parquet(path)).to_parquet(path)
    else:
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=message) as error:
        write_tables(cells, tmp_path / "tables")
    assert str(path) in str(error.value)
    assert not (tmp_path / "tables").exists()


def test_inconsistent_studies_are_errors(tmp_path):
    first, second = write_study(tmp_path, TWO, seeds=1)
    corpus()[1:].to_parquet(tmp_path / "fewer.parquet")
    for cells, message in [
        ([], "no cells"),
        ([replace(first, system="majority")], "belongs to the baseline"),
        ([first, replace(second, system=first.system)], "both claim 'stft'"),
        ([replace(first, manifest=tmp_path / "fewer.parquet")], "'00-000', which .*fewer.parquet lacks"),
    ]:
        with pytest.raises(InputError, match=message):
            write_tables(cells, tmp_path / "tables")


def test_a_verdict_within_the_noise_of_single_clips_is_called_weak(tmp_path):
    cells = write_study(tmp_path, {"a": 1, "b": 1, "poor": 0.1})
    for cell in cells:
        # Each speaker gives `a` nearly the same small lead, over many clips that only one system gets right.
        rows = pd.read_parquet(cell.folder / "predictions.parquet")
        place, last = rows["clip_id"].str[-3:].astype(int), 15 + (rows["speaker"] == "00")
        missed = {"a": place < 7, "b": place.between(7, last - 1), "poor": place > 0}[cell.system]
        wrong = rows["label"].map({"angry": "sad", "happy": "sad", "sad": "angry"})
        rows.assign(predicted=rows["label"].mask(missed, wrong)).to_parquet(
            cell.folder / "predictions.parquet"
        )
    results = Results(cells, tmp_path)
    assert "a beats b" in results.text and "does not confirm them (p > 0.05): a over b.\n" in results.text


def test_a_large_study_keeps_table_3_and_the_pairs_small(tmp_path):
    variants = {f"lfst+variant{number}": 0.5 for number in range(1, 10)}
    systems = {"stft": 0.5, "leaf": 0.5, "lfst": 0.6, "lfst_frozen": 0.5, "theirs": 0.95, **variants}
    settings = {"theirs": {"model": {"kind": "dual_stream"}}}
    text = write_tables(write_full_study(tmp_path, systems, settings=settings, seeds=2), tmp_path)
    assert [line.split("  ")[0] for line in text.splitlines() if "] " in line] == ["STFT", "LEAF", "LFST"]
    assert "11 more rows" in text and len(pd.read_csv(tmp_path / "table3.csv")) == len(systems)
    pairs = pd.read_csv(tmp_path / "differences.csv")[["system", "other"]].to_numpy()
    hubs = {frozenset((hub, system)) for hub in ("lfst", "theirs") for system in systems if system != hub}
    assert set(map(frozenset, pairs)) == hubs | {frozenset(("stft", "leaf"))}


def test_many_systems_of_ones_own_are_compared_with_the_best(tmp_path):
    systems = {f"own{number}": 0.3 for number in range(11)} | {"best": 1}
    text = write_tables(write_study(tmp_path, systems), tmp_path)
    assert "best beats 11 of the other 11 in Acc" in text and "100.0*" in text
