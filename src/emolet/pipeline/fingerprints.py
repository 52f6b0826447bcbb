"""Digests of code, which together with settings and data name the folder of every costly result.

A digest covers the definitions that a script reaches by name. It leaves out what cannot change a result:
comments, docstrings, type hints, assertions and the wording of messages.
"""

import ast
import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import emolet
from emolet.config.settings import Settings
from emolet.corpora.digests import digest_of, file_digests
from emolet.errors import InputError
from emolet.pipeline.outside_code import module_file, parse, users_modules
from emolet.pipeline.paths import ROOT, RUN_VARIABLE, SCRATCH, SCRIPTS
from emolet.store.cells import read_json

_SOURCE = Path(emolet.__file__).parents[1]
# These only report, store, or list what else there is.
_NEUTRAL = (
    *("emolet.atomic", "emolet.errors", "emolet.progress_bar", "emolet.store", "emolet.training.provenance"),
    "emolet.training.curves",
    *("emolet.pipeline.script", "emolet.pipeline.datasets", "emolet.pipeline.gpus.claim_gpu"),
    *("emolet.corpora.findings", "emolet.corpora.check.Report", "emolet.corpora.folds"),
    *("emolet.config.builtin.FRONTENDS", "emolet.config.builtin.MODELS", "emolet.config.measures.MEASURES"),
)
_HINTS = ("annotation", "returns", "type_params")
_PRINTERS = ("print", "report", "warn")
# Three words or more, and none of the signs of a pattern, a query or a formula.
_PROSE = re.compile(r"(?!.*(\\|\||==|->))(?=.*[a-z]{2}).* .+ ", re.DOTALL)
# What a file does besides defining names.
_REST = ""


def fingerprint(*parts: Any) -> str:
    """A digest of JSON values, whatever the order of their keys."""
    return digest_of(parts)[:12]


class SourceFile:
    """The definitions of one Python file. In a user's file, any text may matter, so `prose` counts."""

    def __init__(self, path: Path, module: str, prose: bool = False) -> None:
        self.module, self.prose, self.time = module, prose, path.stat().st_mtime_ns
        self.definitions: dict[str, list[ast.stmt]] = {_REST: []}
        self.imports: dict[str, str] = {}
        self.digests: dict[str, str] = {}  # Of the definitions that have been asked for.
        self._references: dict[str, set[str]] = {}
        for statement in parse(path).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self.imports |= _imported(statement)
            else:
                for name in _defined(statement):
                    self.definitions.setdefault(name, []).append(statement)

    def read(self, name: str) -> tuple[str, set[str]]:
        """The digest of a definition, and the dotted names that it uses. `Class.` is a class's methods."""
        if name not in self.digests:
            statements: list[Any] = self.definitions.get(name.removesuffix("."), [])
            if name.endswith("."):
                statements = [
                    node for owner in statements for node in ast.iter_child_nodes(owner) if _is_method(node)
                ]
            self._references[name] = set()
            self.digests[name] = fingerprint(self._outline(statements, self._references[name]))
        return self.digests[name], self._references[name]

    def _outline(self, node: Any, used: set[str]) -> Any:
        """The syntax tree as JSON. Empty fields are left out, since each Python version has other ones."""
        match node:
            case list():
                return [self._outline(item, used) for item in node if not _has_no_effect(item)]
            case ast.Name(id=name) if name in self.imports:
                used.add(self.imports[name])
                return self.imports[name]
            case ast.Name(id=name):
                if name in self.definitions:
                    used.add(f"{self.module}.{name}")
                return name
            case ast.Attribute(value=ast.Name(id=name), attr=member) if name in self.imports:
                used.add(f"{self.imports[name]}.{member}")
                return f"{self.imports[name]}.{member}"
            case ast.Constant() | ast.JoinedStr() if not self.prose and _is_prose(node):
                return "prose"
            case ast.Constant(value=value):
                return repr(value)
            case ast.Raise(exc=ast.Call(func=kind)):
                return ["Raise", self._outline(kind, used)]
            case ast.AnnAssign(target=target, value=value):
                return self._outline(ast.Assign([target], value), used)  # type: ignore[arg-type]
            case ast.Import() | ast.ImportFrom():
                used.update(_imported(node).values())
                return _imported(node)
            case ast.AST():
                fields = {
                    name: value for name, value in ast.iter_fields(node) if value and name not in _HINTS
                }
                outline = {name: self._outline(value, used) for name, value in fields.items()}
                return [type(node).__name__, outline, *_field_names(node)]
        return node


class Code:
    """Digests of the code as it is now. `files` holds all that has been read for them."""

    def __init__(self) -> None:
        self.files: dict[Path, SourceFile] = {}
        self._module = cache(self._find_module)
        self._resolved = cache(self._resolve)
        self.of_names = cache(self._of_names)
        self.of_rule = cache(self._of_rule)
        self._of_class = cache(self._digest_class)
        self._of_users = cache(self._digest_users)

    def of_settings(self, settings: Settings) -> list[Any]:
        """What these settings decide beyond their values: their classes' code, and the files they name."""
        digests: list[Any] = [self._of_class(type(settings))]
        digests += [self.of_settings(value) for _, value in settings if isinstance(value, Settings)]
        if path := getattr(settings, "import_path", None):
            digests.append(self._of_users(path.partition(":")[0]))
        if files := [str(file) for file in getattr(settings, "outside_files", list)()]:
            digests += file_digests(files, SCRATCH / f"digests-{fingerprint(files)}.json").values()
        return digests

    def record(self) -> dict[str, Any]:
        """What `require_planned_code` compares with."""
        return {str(path): (f.module, f.prose, f.time, f.digests) for path, f in self.files.items()}

    def _of_rule(self, rule: str, *without: str) -> str:
        """Of a rule's inputs, params and command, and of its script with all that this reaches."""
        text = "".join(file.read_text(encoding="utf-8") for file in sorted(ROOT.glob("rules/*.smk")))
        block = re.split(r"\n\S", text.partition(f"rule {rule}:\n")[2])[0]
        directives = re.findall(r"^    (?:input|params|shell):\n(?:(?:     .*)?\n?)*", block, re.MULTILINE)
        wiring = re.sub(r"  # .*|\s|\"", "", "".join(directives))
        script = self._file(SCRIPTS / f"{rule}.py", rule)
        return fingerprint(wiring, self._reach([(script, name) for name in script.definitions], without))

    def _of_names(self, *names: str) -> str:
        """Of definitions such as `emolet.corpora.splits.make_split`, with all that they reach."""
        return self._reach([found for name in names for found in self._resolved(name)])

    def _reach(self, waiting: list[tuple[SourceFile, str]], without: tuple[str, ...] = ()) -> str:
        digests: dict[str, str] = {}
        while waiting:
            file, name = waiting.pop()
            key = f"{file.module}.{name}"
            if key not in digests and not key.startswith((*_NEUTRAL, *without)):
                digests[key], used = file.read(name)
                waiting += [(file, _REST), *(found for one in used for found in self._resolved(one))]
        return fingerprint(digests)

    def _resolve(self, dotted: str) -> list[tuple[SourceFile, str]]:
        """The definitions of emolet that a dotted name stands for."""
        if not dotted.startswith("emolet.") or dotted.startswith(_NEUTRAL):
            return []
        if file := self._module(dotted):
            return [(file, name) for name in file.definitions]
        module, _, name = dotted.rpartition(".")
        if module == "emolet":
            return self._resolved(f"{emolet._MODULES[name]}.{name}") if name in emolet._MODULES else []
        if not (file := self._module(module)):
            return self._resolved(module)
        if name in file.imports:
            return self._resolved(file.imports[name])
        # Of the many classes of settings, only those of a job count, through `of_settings`.
        is_class = isinstance(file.definitions.get(name, [None])[0], ast.ClassDef)
        return [] if is_class and module.startswith("emolet.config") else [(file, name)]

    def _digest_class(self, kind: type[Settings]) -> str:
        """Fields count by their values, and so do the validators and recipes that gave them those."""
        constants = {name: getattr(kind, name, None) for name in kind.__class_vars__}
        constants = {name: value for name, value in constants.items() if isinstance(value, str | int | float)}
        owners = [owner for owner in kind.__mro__ if issubclass(owner, Settings) and owner is not Settings]
        files = [(self._module(owner.__module__), owner.__name__) for owner in owners]
        methods = [(file, f"{name}.") for file, name in files if file and name in file.definitions]
        implementation = self._resolved(str(constants.get("implementation")).replace(":", "."))
        return fingerprint(constants, self._reach([*methods, *implementation]))

    def _digest_users(self, module: str) -> str:
        paths, of_emolet = users_modules(module)
        files = [self._file(path, name, prose=True) for name, path in paths.items()]
        own = self._reach([(file, name) for file in files for name in file.definitions])
        return fingerprint(own, [file.imports for file in files], self.of_names(*of_emolet))

    def _find_module(self, module: str) -> SourceFile | None:
        path = module_file(_SOURCE, module)
        return self._file(path, module) if path else None

    def _file(self, path: Path, module: str, prose: bool = False) -> SourceFile:
        if path not in self.files:
            self.files[path] = SourceFile(path, module, prose)
        return self.files[path]


def require_planned_code() -> None:
    """A job that waited in a queue must not file the work of newer code under an older fingerprint."""
    if RUN_VARIABLE not in os.environ:
        return
    for name, (module, prose, time, digests) in read_json(Path(os.environ[RUN_VARIABLE]))["code"].items():
        if Path(name).stat().st_mtime_ns != time:
            file = SourceFile(Path(name), module, prose)
            if any(file.read(definition)[0] != digest for definition, digest in digests.items()):
                raise InputError(f"{name} has changed since this run was planned; run again")


def digest_bytes(root: Path, paths: Iterable[Path]) -> str:
    """Of files as they are, for results that are cheap to make again."""
    digest = hashlib.sha256()
    for path in sorted(map(str, filter(Path.is_file, paths))):
        digest.update(path.removeprefix(str(root)).encode() + Path(path).read_bytes())
    return digest.hexdigest()[:12]


def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    tops = [(alias, alias.name.partition(".")[0]) for alias in node.names]
    return {alias.asname or top: alias.name if alias.asname else top for alias, top in tops}


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.TypeAlias() | ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return []
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return [ast.unparse(target) for target in targets]
    return [_REST]


def _has_no_effect(node: Any) -> bool:
    match node:
        case ast.Assert() | ast.AnnAssign(value=None) | ast.Expr(value=ast.Constant()):
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _PRINTERS
    return False


def _is_prose(node: ast.Constant | ast.JoinedStr) -> bool:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
    return bool(_PROSE.match(text))


def _is_method(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and "validator" not in str(
        list(map(ast.unparse, node.decorator_list))
    )


def _field_names(node: ast.AST) -> list[str]:
    """In a dataclass or a named tuple, bare annotations give the order of the fields."""
    if isinstance(node, ast.ClassDef) and (
        node.decorator_list or "NamedTuple" in map(ast.unparse, node.bases)
    ):
        return [ast.unparse(field.target) for field in node.body if isinstance(field, ast.AnnAssign)]
    return []
