"""Keeping users' text as text in each format. The command line imports this, so it needs no pandas."""

import re
import unicodedata

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
    }
    # pdflatex knows none of these as text.
    | {"\N{MINUS SIGN}": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "↔": r"$\leftrightarrow$"}
    | {
        letter: "$\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") + "$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
    | {"Δ": r"$\Delta$", "†": r"$^\dagger$"}
)
# After the `\\` that ends a row, a bare `[` would open its argument. Two hyphens would make a dash.
_LATEX_SPECIALS = re.compile(r"^\[|-(?=-)")
# An underscore inside a word is no emphasis, and left alone it keeps `lfst_frozen` readable.
_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_HTML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def one_line(text: str) -> str:
    """`text` with each run of white space as one space."""
    return " ".join(text.split())


def markdown_text(text: str) -> str:
    """`text` on one line, with nothing that Markdown would read as markup or HTML."""
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", one_line(text)).translate(_HTML_ESCAPES)


def latex_text(text: str) -> str:
    """`text` on one line, with nothing that LaTeX would read as a command."""
    return _LATEX_SPECIALS.sub(r"{\g<0>}", one_line(text).translate(_LATEX_ESCAPES))


def without_formula(cell: str) -> str:
    """`cell`, after an apostrophe if a spreadsheet would run it."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
