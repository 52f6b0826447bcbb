"""The source of a user's own module, found without running it."""

import ast
import site
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from emolet.errors import InputError


def users_modules(module: str) -> tuple[dict[str, Path], list[str]]:
    """The files of `module` and of the user's modules that it imports; and what they import of emolet.

    The user's are those of the same package and, unless that is installed, those that lie beside it.
    """
    package = module.partition(".")[0]
    home = _home(package)
    if home is None or not module_file(home, module):
        raise InputError(f"there is no module '{module}' in the working directory, nor among those installed")
    installed = home in [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
    files: dict[str, Path] = {}
    of_emolet: set[str] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if top == "emolet":
            of_emolet.add(name)
        elif name and name not in files and (top == package or not installed):
            waiting.append(name.rpartition(".")[0])  # Importing a module runs its package's code too.
            if file := module_file(home, name):
                files[name] = file
                waiting += _imports(parse(file), name if file.stem == "__init__" else name.rpartition(".")[0])
    return dict(sorted(files.items())), sorted(of_emolet)


def _home(package: str) -> Path | None:
    """The folder that holds a top-level name. The working directory comes last, so that it hides nothing."""
    here = [str(Path.cwd())]
    specs: list[ModuleSpec | None] = [find_spec(package), PathFinder.find_spec(package, here)]
    # As in an import, a module anywhere goes before a mere folder of that name.
    for spec in sorted(filter(None, specs), key=lambda spec: spec.origin is None):
        places = [*(spec.submodule_search_locations or []), spec.origin]
        return Path(str(places[0])).parent
    return None


def module_file(home: Path, module: str) -> Path | None:
    stem = home.joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from None


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "emolet":
            yield f"emolet.{node.attr}"
