"""The whole report of a study whose labels and speakers are hard to keep as text."""

import re
import shutil
import subprocess
from html.parser import HTMLParser

import pandas as pd
import pytest

from emolet.report.page import write_page, write_part
from emolet.report.parts import PARTS
from emolet.report.result_tables import write_tables
from tests.evaluation.study import corpus
from tests.report.full_study import write_full_study

ODD = ["<b>&_%", "=1+1", r"$\oops$", "_κ {ä} #", "NA"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def write_report(cells, root):
    for part in PARTS:
        write_part(cells, root / "report" / part)
    write_page(root / "report.html")
    return root


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    manifest = corpus(ODD, 20, ODD).assign(clustered=True)
    options = {"dataset": "toy", "synthetic": True, "diverged": [("stft", 1)], "seeds": 3}
    cells = write_full_study(root / "cells", {"stft": 0.5, "lfst": 0.9}, manifest, **options)
    write_tables(cells, root / "tables")
    return write_report(cells, root)


def test_the_page_leads_with_the_answer_and_needs_no_other_file(report):
    page = Page(report / "report.html")
    text = " ".join(page.texts)
    assert (
        text.index("lfst gets")
        < text.index("Table 3")
        < text.index("The check of toy")
        < text.rindex("Provenance")
    )
    assert all(link.startswith(("data:", "#")) for link in page.links)
    pictures = [link for link in page.links if link.startswith("data:image/png")]
    assert len(pictures) == len(list(report.glob("figures/*.png"))) == 9


def test_labels_stay_text(report):
    page = Page(report / "report.html")
    assert set(ODD) <= set(page.texts) and not page.tags & {"b", "script"}
    assert r"| &lt;b&gt;&amp;\_% |" in (report / "tables/table1_toy_speaker.md").read_text(encoding="utf-8")
    rows = pd.read_csv(report / "tables/table1_toy_speaker.csv", keep_default_na=False)
    assert set(rows["label"]) == {"'=1+1", *ODD} - {"=1+1"}


def test_every_item_comes_in_every_format_and_says_what_kind_of_data_it_shows(report):
    for kind, suffixes in {"tables": ["csv", "md", "tex"], "figures": ["pdf", "png"]}.items():
        captions = dict(
            re.findall(r"- `(.+?)`: (.*)", (report / kind / "index.md").read_text(encoding="utf-8"))
        )
        assert len(captions) >= 8
        for name, caption in captions.items():
            assert all((report / kind / f"{name}.{suffix}").stat().st_size for suffix in suffixes)
            text = (report / kind / f"{name}.md").read_text(encoding="utf-8") if kind == "tables" else caption
            assert name == "table2" or "toy (synthetic, cluster labels)" in text, name


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_all_latex_tables_compile(report):
    inputs = "".join(rf"\input{{{file.name}}}\clearpage" for file in report.glob("tables/*.tex"))
    page = (
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}" + inputs + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", page]
    done = subprocess.run(command, cwd=report / "tables", capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_the_next_study_replaces_the_last_ones_files_and_leaves_the_users(report, tmp_path):
    root = shutil.copytree(report, tmp_path / "results")
    (root / "figures/mine.png").write_text("")
    for part in PARTS:
        shutil.rmtree(root / "report" / part)
    lost = write_full_study(tmp_path / "cells", {"lfst": 0.9}, seeds=1, diverged=[("lfst", 0)])
    write_report(lost, root)
    assert {file.name for file in (root / "figures").iterdir()} == {"mine.png", "index.md"}
    assert not list(root.glob("tables/*toy*"))
    assert "corpus, protocol speaker: every cell diverged" in Page(root / "report.html").texts
