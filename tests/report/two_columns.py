"""Compiling the report's LaTeX files into a two-column page."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compile_two_columns(root, kind, packages="booktabs"):
    """Columns are 219 points wide, as in ACL's style. Without graphicx, no table can shrink to fit."""
    inputs = [rf"\input{{{kind}/{file.name}}}\clearpage" for file in sorted(root.glob(f"{kind}/*.tex"))]
    head = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}\textwidth=455pt\columnsep=17pt"
    (root / "paper.tex").write_text("\n".join([head, r"\begin{document}", *inputs, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
    assert inputs and done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout), done.stdout
    labels = re.findall(r"\\newlabel\{(.*?)\}", (root / "paper.aux").read_text())
    assert len(labels) == len(set(labels)) >= len(inputs)
