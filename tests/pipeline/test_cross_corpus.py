"""The protocol cross_corpus: its plan, and one study through the rules, the report and publishing."""

import json
import re
import shutil
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import recall_score

import emolet
from emolet.cli.main import main
from emolet.errors import InputError
from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.publishing import publish
from emolet.report.sections import cross_corpus
from emolet.report.writing import write_files
from emolet.store.cells import read_cell_list
from emolet.store.privacy import Openness
from emolet.store.published import read_cells
from tests.pipeline.study import plan_of, run, write_study
from tests.small_corpus import write_corpus

LABELS = {
    "a": ("sad", "happy", "angry"),
    "b": ("sadness", "joy", "anger"),
    "secret": ("sad", "happy", "angry"),
}
CORPORA = {name: {"manifest": f"{name}/labels.csv", "speech": False} for name in LABELS}
CORPORA["b"] |= {"merge_labels": {"joy": "happy"}}
STUDY = {"corpora": CORPORA, "protocols": ["cross_corpus"], "systems": ["stft"], "seeds": 1}
STUDY |= {"measures": ["example"]}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cross corpus")
    for seed, (name, labels) in enumerate(LABELS.items()):
        write_corpus(folder / name, 4, 2, seed, labels)
    table = folder / "secret/labels.csv"
    table.write_text(re.sub(r",s(\d)", r",Patient\1", table.read_text()))
    return folder


@pytest.fixture(autouse=True)
def _beside_the_corpora(corpora, monkeypatch):
    monkeypatch.chdir(corpora)


@pytest.fixture(scope="module")
def printed(corpora):
    write_study(corpora, **STUDY)
    return run(corpora)


@pytest.fixture
def cells(printed, corpora):
    return read_cell_list(next(corpora.glob("results/studies/*/cells.json")))


def markers(plan, *rules):
    return {marker for marker, job in plan.jobs.items() if job.rule in rules}


def test_a_pool_reuses_audio_and_features_and_trains_once_on_each_single_corpus():
    alone, pooled = plan_of(**STUDY | {"protocols": ["speaker"]}), plan_of(**STUDY)
    assert markers(alone, "decode_audio", "cache_features") == markers(
        pooled, "decode_audio", "cache_features"
    )
    assert len(pooled.cells) == 6 and len(pooled.finals) == 1
    assert set(plan_of(**STUDY, datasets=["secret", "b", "a"]).cells) == set(pooled.cells)
    assert len(plan_of(**STUDY, cross_corpus={"matrix": False}).cells) == 3
    assert len(plan_of(**STUDY | {"seeds": None}, without=["a"]).cells) == 2 * 3


def test_robustness_skips_the_corpora_that_a_cell_heard():
    corpora = CORPORA | {"again": CORPORA["a"]}
    measuring = {"robustness": {"datasets": ["b", "again", "emodb"]}}
    study = STUDY | {"corpora": corpora, "datasets": list(LABELS), "measures": ["robustness"]}
    plan = plan_of(**study, measuring=measuring)
    others = {
        job.wildcards["dataset"]: [marker.split("/")[2] for marker in job.inputs["clips"][1:]]
        for job in map(plan.jobs.get, plan.measures)
    }
    assert others == {"a": ["again", "emodb"], "b": ["emodb"], "secret": ["emodb"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": ["a"]}, "needs two datasets or more, and has only a"),
        ({"datasets": ["a", "demo"]}, "dataset demo: .* needs real audio"),
        ({"datasets": ["emodb", "ravdess", "emodb_telephone"]}, "both are the corpus emodb"),
        ({"corpora": CORPORA | {"again": CORPORA["a"]}}, "test on again after training on a"),
        ({"corpora": CORPORA | {"pooled": CORPORA["a"]}}, "dataset pooled: .* rename it"),
        ({"corpora": CORPORA | {"a": CORPORA["a"] | {"rare_labels": {"sad": 0.1}}}}, "takes no `rare_"),
        ({"cross_corpus": {"classes": ["sad", "calm"]}}, "no class 'calm' in a, b, secret"),
        ({"cross_corpus": {"classes": ["sad", "sadness"]}}, "two classes .* only 'sad'"),
        ({"cross_corpus": {"classes": ["sad"]}}, "config key cross_corpus.classes"),
        ({"datasets": ["emodb", "ravdess"], "cross_corpus": {"classes": ["sad", "calm"]}}, "'calm' in emodb"),
        (
            {"datasets": ["a", "emodb"], "corpora": CORPORA | {"emodb": {"speech": True}}},
            "false for a, true for",
        ),
        (
            {"datasets": ["emodb_telephone", "ravdess"], "corpora": {"ravdess": {"sample_rate": 16000}}},
            "`sample_rate: 8000`",
        ),
        (
            {"corpora": CORPORA | {"b": {"manifest": "b/labels.csv", "drop_labels": ["anger"]}}},
            r"only 'sad'.*merge_labels(?s:.*)b: joy, sad",
        ),
    ],
)
def test_mistakes_show_before_any_work(changes, message):
    with pytest.raises(InputError, match=message):
        plan_of(**STUDY | changes)


def test_the_matrix_holds_the_scores_of_the_cells_predictions(printed, corpora):
    assert "Protocol: cross-corpus" in printed and "classes angry, happy and sad" in " ".join(printed.split())
    assert set(pd.read_csv("results/tables/table3.csv")["protocol"]) == {"cross_corpus"}
    matrix = pd.read_csv("results/tables/cross_corpus.csv")
    assert len(matrix) == 9 and set(matrix["shared_classes"]) == {"angry, happy, sad"}
    assert set(matrix["units"]) == {4} and (corpora / "results/figures/cross_corpus.png").exists()
    for source, tested, uar in matrix[["trained_on", "tested_on", "uar"]].to_numpy():
        cell = f"{tested}/cross_corpus" if source == "all others" else f"{source}/single_corpus"
        rows = pd.read_parquet(next(corpora.glob(f"results/cells/{cell}/stft/*/predictions.parquet")))
        rows = rows[rows["clip_id"].str.startswith(f"{tested}/")]
        assert uar == pytest.approx(recall_score(rows["label"], rows["predicted"], average="macro"))


def test_the_final_model_names_every_corpus_that_it_heard(printed):
    card = emolet.load("results/models/pooled/stft.safetensors").card
    assert card.labels == ("angry", "happy", "sad")
    assert [corpus["dataset"] for corpus in card.provenance["trained_on"]] == list(LABELS)


def test_a_private_corpus_does_not_leak_through_public_ones(cells, tmp_path):
    root = tmp_path / "published"
    cells = [cell if cell.dataset == "secret" else replace(cell, reader="emodb") for cell in cells]
    said = publish(cells, root, {"a": Openness.AUDIO, "b": Openness.AUDIO})
    assert said.count("secret is not known to be public") == 1
    texts = [pd.read_parquet(file).to_csv() for file in root.rglob("*.parquet")]
    texts += [file.read_text() for file in root.rglob("*.*") if file.suffix != ".parquet"]
    assert not re.search(r"Patient|secret/\d|\.wav|\"names\"", "".join(texts)) and "a/0-0-0" in "".join(texts)
    assert not list(root.rglob("example.parquet"))
    write_files(cross_corpus.sections(read_comparisons(read_cells(root))), tmp_path / "comparison")
    ours, theirs = (
        pd.read_csv(folder / "tables/cross_corpus.csv").set_index(["trained_on", "tested_on"]).sort_index()
        for folder in (tmp_path / "comparison", cells[0].folder.parents[4])
    )
    pd.testing.assert_frame_equal(ours, theirs)
    assert "6 there already" in publish(cells, root, {"a": Openness.AUDIO, "b": Openness.AUDIO})


def test_the_matrix_shows_diverged_and_missing_cells(cells, tmp_path):
    publish(cells[:-1], tmp_path)
    file = tmp_path / "a/single_corpus/stft/seed0/cell.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"status": "diverged"}))
    plot, table = cross_corpus.sections(read_comparisons(read_cells(tmp_path)))[0].items
    assert table.render("txt").count("diverged") == 2 and plot.draw()
    assert "secret" not in set(table.rows["trained_on"])


def test_status_plan_and_clean_know_pools(printed, corpora, tmp_path, capsys):
    with chdir(shutil.copytree(corpora, tmp_path / "copy")):
        assert main(["status", "--configfile", "study.yaml"]) == 0
        assert re.search(r"pooled +final +1 ", capsys.readouterr().out)
        write_study(".", **STUDY, cross_corpus={"classes": ["sad", "angry"]})
        assert main(["plan", "--no-probe", "--configfile", "study.yaml"]) == 0
        assert "To run: 7 of 7 cells" in capsys.readouterr().out
        # The old pool stays, since the old cells need it until new ones replace them.
        assert main(["clean", "study.yaml"]) == 0
        assert "All results of pooled stay" in capsys.readouterr().out
