"""The tables of the committed cells, and the papers' claims."""

import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from emolet.config.builtin import SYSTEMS
from emolet.config.presentation import Presentation
from emolet.corpora.builtin import CORPORA
from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.cross_corpus import tested_on_own_dataset as on_own_dataset
from emolet.pipeline.publishing import publish
from emolet.report.papers import claims, dual_stream, ktransform
from emolet.report.parts import SECTIONS, WITH_SINGLE_CORPORA
from emolet.report.table import Table
from emolet.store.privacy import Openness
from emolet.store.published import read_cells, with_published_names
from tests.report.full_study import write_full_study
from tests.report.two_columns import compile_two_columns, needs_latex

ROOT = Path(__file__).parents[2]


def tables_of(module, comparisons):
    items = (item for section in module.sections(comparisons) for item in section.items)
    return {item.name: item for item in items if isinstance(item, Table)}


@pytest.fixture(scope="module")
def committed():
    cells = ROOT / "results/published"
    return read_comparisons(read_cells(cells), with_published_names(Presentation(), cells))


def test_the_docs_have_the_reports_tables_of_claims(committed):
    """To mend them, paste the tables of results/paper/tables/claims_*.md, which `published` writes."""
    documented = re.findall(r"<!-- (claims_\w+) -->\n(.*?)\n\n", (ROOT / "docs/results.md").read_text(), re.S)
    tables = tables_of(claims, on_own_dataset(committed))
    assert dict(documented) == {name: table.render("md").split("\n\n")[1] for name, table in tables.items()}


@needs_latex
def test_every_published_table_fits_a_two_column_page(committed, tmp_path):
    for name in SECTIONS:
        seen = committed if name in WITH_SINGLE_CORPORA else on_own_dataset(committed)
        for table in tables_of(import_module(f"emolet.report.{name}"), seen).values():
            (tmp_path / "tables").mkdir(exist_ok=True)
            (tmp_path / f"tables/{table.name}.tex").write_text(latex := table.render("tex"))
            assert not re.search(r"(?<![\w}])-\d+\.", latex), table.name
    compile_two_columns(tmp_path, "tables")


def test_claims_take_the_learning_rates_that_validation_chose(committed):
    chosen = tables_of(ktransform, committed)["ktransform_chosen_fsdd_clean_official"].rows.dropna(
        subset="difference"
    )
    expected = {f"{row.frontend}_{row.head}": -row.difference for row in chosen.itertuples()}
    rows = tables_of(claims, committed)["claims_ktransform"].rows.query(
        "dataset == 'fsdd_clean' and protocol == 'official'"
    )
    assert dict(zip(rows["other"], rows["difference"], strict=True)) == pytest.approx(expected)


def test_a_reported_score_is_not_judged_on_thinned_training_sets(committed):
    rows = tables_of(claims, committed)["claims_dual_stream"].rows.query("dataset == 'ravdess_rare'")
    assert set(rows["claim"]) == {"The GAN helps"}
    scores = tables_of(dual_stream, on_own_dataset(committed))["dual_stream_table6"].rows.set_index("dataset")
    assert scores["reported_accuracy"].isna()[["ravdess_rare", "ravdess_clean"]].tolist() == [True, False]


def test_no_score_is_captioned_as_a_papers_own(committed):
    assert not any("paper" in table.caption for table in tables_of(ktransform, committed).values())


def test_claims_name_built_in_systems_and_corpora():
    for claim in (claim for paper in claims.read_claims().values() for claim in paper):
        assert {*(name for pair in claim.beats for name in pair), *(claim.reaches or ())[:1]} <= set(SYSTEMS)
        assert set(claim.readers) <= set(CORPORA)
        assert not claim.reaches or f"{claim.reaches[1]}%" in claim.claim


def test_newly_published_cells_decide_claims_by_their_intervals(tmp_path):
    accuracies = {"lfst": 0.6, "stft": 0.2, "leaf": 0.98, "morlet": 0.6}
    cells = write_full_study(tmp_path / "cells", accuracies, dataset="new", protocol="random", reader="emodb")
    assert not claims.sections(read_comparisons(cells))
    publish(cells, tmp_path / "published", {"new": Openness.PRIVATE})
    published = read_cells(tmp_path / "published")
    (table,) = tables_of(claims, read_comparisons(published)).values()
    assert table.shown["Verdict"].tolist()[:5] == [
        *("Not reproduced", "Not tested", "Supported", "Cannot tell", "Contradicted")
    ]
    assert not claims.sections(read_comparisons([replace(cell, synthetic=True) for cell in published]))
