"""One table in every format."""

import doctest
import subprocess
import sys

import pandas as pd
import pytest

import emolet.report.table
from emolet.evaluation.bootstrap import Interval
from emolet.report.table import Score, Table
from tests.report.two_columns import compile_two_columns, needs_latex

ODD = r"<b>&_% a|b* $\x{}"


def wide():
    shown = {
        ("", "System"): [ODD, "stft"],
        (f"{ODD} ({ODD})", "Acc"): [Score(Interval(0.9, 0.8, 0.95), bold=True), "not run"],
        (f"{ODD} ({ODD})", "F1"): [Score(Interval(0.5), dagger=True), ODD],
        ("b", "Acc"): ["", ""],
    }
    return Table("wide", f"Table 3. {ODD}", pd.DataFrame(), pd.DataFrame(shown), [ODD])


@pytest.mark.parametrize(
    ("suffix", "escaped", "count"),
    [
        ("txt", ODD, 6),
        ("md", r"&lt;b&gt;&amp;\_% a\|b\* \$\\x{}", 6),
        ("tex", r"\textless{}b\textgreater{}\&\_\% a\textbar{}b{*} \$\textbackslash{}x\{\}", 6),
        ("html", r"&lt;b&gt;&amp;_% a|b* $\x{}", 5),  # The page adds the caption and the notes.
    ],
)
def test_text_is_escaped_once_wherever_it_stands(suffix, escaped, count):
    assert wide().render(suffix).replace(r"\allowbreak{}", "").count(escaped) == count


@pytest.mark.parametrize(
    ("suffix", "pieces"),
    [
        ("txt", ["90.0* [80.0, 95.0]", "50.0† [no interval]", "b: Acc"]),
        ("md", ["| **90.0** [80.0, 95.0] | 50.0† [no interval] |", "| F1 | b: Acc |"]),
        ("tex", [r"\textbf{90.0}", r"\multicolumn{1}{c@{}}{b} \\", r"\cmidrule(lr){2-3}\cmidrule(l){4-4}"]),
        ("html", ['best">90.0<small>[80.0, 95.0]</small>', 'colspan="2"', 'colspan="1">b<']),
    ],
)
def test_groups_span_their_columns_and_the_best_score_stands_out(suffix, pieces):
    text = wide().render(suffix)
    assert [piece for piece in pieces if piece not in text] == []


@pytest.mark.parametrize(("rows", "floats"), [(0, 1), (36, 1), (37, 2)])
def test_a_long_table_breaks_into_floats_with_its_notes_after_the_last(rows, floats):
    shown = pd.DataFrame({"Clip": [f"clip{number}" for number in range(rows)]})
    latex = Table("long", "Clips.", shown, shown, ["A note."]).render("tex")
    assert (latex.count(r"\begin{table}"), latex.count("clip"), latex.count("A note.")) == (floats, rows, 1)
    assert latex.index("A note.") > latex.rindex(r"\end{table}") and latex.count(r"\label{tab:long}") == 1


@needs_latex
def test_a_table_takes_one_column_or_both_or_several_floats_and_loses_nothing(tmp_path):
    floats = []
    for columns, rows in [(1, 3), (4, 3), (7, 40), (20, 3)]:
        scores = {f"A system called {n}": [f"{n}.5 [10.0, 99.9]"] * rows for n in range(columns)}
        shown = pd.DataFrame({"Audio": ["WWW " * 3 * (columns - 1) + "x" * 10 * columns] * rows, **scores})
        Table(f"of_{columns}", "Scores.", shown, shown).write(tmp_path / "tables")
        latex = (tmp_path / f"tables/of_{columns}.tex").read_text()
        assert latex.count("10.0, 99.9") == columns * rows
        floats.append((latex.count(r"\begin{table}"), latex.count(r"\begin{table*}")))
    assert floats[:2] == [(1, 0), (0, 1)] and all(wide > 1 for _, wide in floats[2:])
    compile_two_columns(tmp_path, "tables")


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(emolet.report.table) == (0, 3)


def test_the_snakefile_and_the_command_line_import_nothing_heavy():
    code = "import sys, emolet.report.parts, emolet.report.escapes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "jinja2", "matplotlib", "pydantic"} & set(loaded.split())
