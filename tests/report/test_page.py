"""The whole report of a study whose labels and speakers are hard to keep as text."""

import re
import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest

from emolet.config.presentation import Presentation
from emolet.evaluation.comparisons import read_comparisons
from emolet.report.page import write_page
from emolet.report.result_tables import write_tables
from emolet.report.writing import write_parts
from tests.evaluation.study import corpus
from tests.report.full_study import write_full_study
from tests.report.two_columns import compile_two_columns, needs_latex

ODD = ["<b>&_%", "=1+1", r"$\oops$", "_κ {ä} #", "NA"]
LONG = "a_system_with_a_name_that_goes_on_for_longer_than_a_column_of_a_paper_is_wide"
SHOWN = Presentation(names={"lfst": '</script><b>50% & "ours"'})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def write_report(cells, root, presentation=None, processes=1):
    write_parts(read_comparisons(cells, presentation), root / "report/parts", processes)
    write_page(root / "report.html")
    return root


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    manifest = corpus(ODD, 20, ODD).assign(clustered=True)
    options = {"dataset": "toy", "synthetic": True, "diverged": [("stft", 1)], "seeds": 3}
    cells = write_full_study(root / "cells", {"stft": 0.5, "lfst": 0.9, LONG: 0.4}, manifest, **options)
    write_tables(cells, root / "tables", SHOWN)
    return write_report(cells, root, SHOWN)


def test_the_page_leads_with_the_answer_and_needs_no_other_file(report):
    page = Page(report / "report.html")
    text = " ".join(page.texts)
    assert text.index('"ours" gets') < text.index("Table 3") < text.index("The check of toy")
    assert all(link.startswith(("data:", "#")) for link in page.links)
    pictures = [link for link in page.links if link.startswith("data:image/png")]
    assert len(pictures) == len(list(report.glob("figures/*.png"))) == 9


def test_labels_stay_text(report):
    page = Page(report / "report.html")
    assert set(ODD) <= set(page.texts) and "b" not in page.tags and page.tags.count("script") == 1
    assert r"| &lt;b&gt;&amp;\_% |" in (report / "tables/table1_toy_speaker.md").read_text(encoding="utf-8")
    rows = pd.read_csv(report / "tables/table1_toy_speaker.csv", keep_default_na=False)
    assert set(rows["label"]) == {"'=1+1", *ODD} - {"=1+1"}


def test_every_item_comes_in_every_format_and_says_what_kind_of_data_it_shows(report):
    for kind, suffixes in {"tables": ["csv", "md", "tex"], "figures": ["pdf", "png", "tex"]}.items():
        captions = dict(
            re.findall(r"- `(.+?)`: (.*)", (report / kind / "index.md").read_text(encoding="utf-8"))
        )
        assert len(captions) >= 8
        for name, caption in captions.items():
            assert all((report / kind / f"{name}.{suffix}").stat().st_size for suffix in suffixes)
            text = (report / kind / f"{name}.md").read_text(encoding="utf-8") if kind == "tables" else caption
            assert name == "table2" or "toy (synthetic, cluster labels" in text, name


def test_a_caveat_stands_once_in_the_page_and_under_every_table_of_a_file(report):
    caveat = "toy is synthetic: its scores say nothing of real speech."
    assert " ".join(Page(report / "report.html").texts).count(caveat) == 1
    assert all(
        caveat in (report / f"tables/{stem}_toy_speaker.md").read_text() for stem in ("scores", "cost")
    )


@needs_latex
def test_tables_and_figures_with_odd_names_fit_a_two_column_page(report):
    compile_two_columns(report, "tables")
    compile_two_columns(report, "figures", packages="graphicx")


def test_the_next_study_replaces_the_last_ones_files_and_leaves_the_users(report, tmp_path):
    root = shutil.copytree(report, tmp_path / "results")
    (root / "figures/mine.png").write_text("")
    shutil.rmtree(root / "report/parts")
    lost = write_full_study(tmp_path / "cells", {"lfst": 0.9}, seeds=1, diverged=[("lfst", 0)])
    write_report(lost, root)
    assert {file.name for file in (root / "figures").iterdir()} == {"mine.png", "index.md"}
    assert not list(root.glob("tables/*toy*"))
    assert "Every cell diverged" in Page(root / "report.html").texts
