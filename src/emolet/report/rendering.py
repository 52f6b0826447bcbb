"""Filling the files of templates/."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from emolet.report.escapes import latex_text, markdown_text, one_line

# Jinja2 escapes HTML itself.
_ESCAPES: dict[str, Callable[[str], str]] = {".txt": str, ".md": markdown_text, ".tex": latex_text}


def render(template: str, **values: Any) -> str:
    """Every value that the template prints is escaped as its suffix demands."""
    return _environment(Path(template).suffix).get_template(template).render(values).rstrip() + "\n"


@cache
def _environment(suffix: str) -> Environment:
    options: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    if escape := _ESCAPES.get(suffix):
        options["finalize"] = lambda value: value if isinstance(value, Markup) else Markup(escape(str(value)))
    if suffix == ".tex":  # LaTeX needs the braces itself.
        options |= {"block_start_string": "<%", "variable_start_string": "<<", "comment_start_string": "<#"}
        options |= {"block_end_string": "%>", "variable_end_string": ">>", "comment_end_string": "#>"}
    loader = PackageLoader("emolet.report")
    environment = Environment(loader=loader, autoescape=True, auto_reload=False, **options)
    environment.tests["score"] = lambda entry: hasattr(entry, "bounds")
    environment.filters |= {
        "one_line": one_line,
        # A paper gives its floats their own numbers.
        "unnumbered": partial(re.sub, r"^(Table|Figure) \d+(, continued)?\. ", ""),
        "label": lambda name: Markup(re.sub(r"[^A-Za-z0-9_.+-]", lambda odd: f"-{ord(odd[0]):x}", name)),
    }
    return environment
