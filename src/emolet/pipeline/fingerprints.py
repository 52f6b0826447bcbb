"""Digests of settings and of code, which name the folder of every costly result."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from emolet.corpora.digests import file_digests
from emolet.pipeline.outside_code import module_file, source_digests

_SOURCE = Path(__file__).parents[2]
# These decide no result: settings count by their values and methods, and the rest only reports or stores.
_NEUTRAL = (
    "emolet.config",
    "emolet.errors",
    "emolet.atomic",
    "emolet.training.provenance",
    "emolet.corpora.findings",
    "emolet.store.cells",
)


def fingerprint(*parts: Any) -> str:
    """A digest of JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_fingerprint(*modules: str) -> str:
    """A digest of these modules and all of emolet that they import, without comments or layout."""
    digests: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in digests and not module.startswith(_NEUTRAL) and _file(module):
            digests[module], imports = _read(module)
            waiting += imports
    return fingerprint(digests)


@cache
def methods_fingerprint(settings: type) -> str:
    """A digest of the public methods of a settings class, which turn its values into arguments."""
    methods = [
        node
        for owner in settings.__mro__
        if (file := _file(owner.__module__))
        for definition in ast.parse(file.read_bytes()).body
        if isinstance(definition, ast.ClassDef) and definition.name == owner.__name__
        for node in definition.body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    ]
    return fingerprint(_outline(methods, []))


def imported_modules(module: str) -> list[str]:
    """The dotted names that a module of emolet imports anywhere in its file."""
    return _read(module)[1]


def _file(module: str) -> Path | None:
    return module_file(_SOURCE, module) if module.startswith("emolet.") else None


@cache
def _read(module: str) -> tuple[str, list[str]]:
    file = _file(module)
    assert file, f"{module} is no module of emolet"
    tree = ast.parse(file.read_bytes())
    imports: list[str] = []
    return fingerprint(_outline(tree, imports)), imports


def _outline(node: Any, imports: list[str]) -> Any:
    """The tree as JSON. Empty fields are left out, since each Python version has other ones."""
    if isinstance(node, list):
        return [_outline(item, imports) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Import):
        imports += [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [
        type(node).__name__,
        {name: _outline(value, imports) for name, value in ast.iter_fields(node) if value},
    ]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def outside_digests(settings: Any) -> Any:
    """Of the user's own code and files that these settings name."""
    files = file_digests(map(str, settings.outside_files()), Path(".snakemake/emolet/digests.json"))
    if not hasattr(settings, "import_path"):
        return list(files.values())
    digests, of_emolet = source_digests(settings.import_path.partition(":")[0])
    return digests, code_fingerprint(*of_emolet, *(name.rpartition(".")[0] for name in of_emolet))
