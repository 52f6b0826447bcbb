"""Write the reference of settings, commands and Python classes from the code.

Run `python docs/generate_reference.py` after changing one. A setting's meaning is the docstring below it.
"""

import argparse
import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

import emolet
from emolet.cli.main import COMMANDS
from emolet.config.builtin import FRONTENDS, MODELS, SYSTEMS
from emolet.config.builtin.distilled import StudentSettings
from emolet.config.cluster import ClusterSettings
from emolet.config.corpus import CorpusSettings
from emolet.config.cross_corpus import CrossCorpusSettings
from emolet.config.measures import MEASURES
from emolet.config.pretraining import PretrainingSettings, Source, TeacherSettings
from emolet.config.settings import Settings
from emolet.config.study import Study
from emolet.config.system import Definition
from emolet.config.training import GANSettings, TrainingSettings
from emolet.inference.predictor import Predictor

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate_reference.py from the code. Do not edit. -->"
RECIPES = ("default", "clean", "robust", "paper")


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


@cache
def own_meanings(settings: type) -> dict[str, str]:
    """The docstrings that follow the fields. A class from `declare` has no source of its own."""
    if not issubclass(settings, Settings) or settings.__name__.startswith("Declared"):
        return {}
    body = ast.parse(inspect.getsource(settings)).body[0].body
    return {
        field.target.id: " ".join(text.value.value.split())
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(getattr(text, "value", None), ast.Constant)
        if isinstance(text, ast.Expr)
    }


def meaning(settings: type[Settings], key: str) -> str:
    texts = [own_meanings(base)[key] for base in settings.__mro__ if key in own_meanings(base)]
    if not texts:
        raise SystemExit(f"error: the setting {settings.__name__}.{key} has no docstring")
    kind = settings.model_fields[key].annotation
    literals = [one for one in (kind, *get_args(kind)) if get_origin(one) is Literal]
    choices = ", ".join(f"`{choice}`" for literal in literals for choice in get_args(literal))
    return f"{texts[0]} One of {choices}." if choices else texts[0]


def shown(value: Any) -> str:
    return "`" + json.dumps(to_jsonable_python(value), ensure_ascii=False).replace('"', "") + "`"


def default(settings: type[Settings], key: str) -> str:
    field = settings.model_fields[key]
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, (), [], {}) or isinstance(value, Settings) else shown(value)


def keys(settings: type[Settings], system: str | None = None, part: str = "", without: Any = ()) -> str:
    """With a `system`, the defaults are those of its `part`, under each recipe that changes them."""
    names = [key for key in settings.model_fields if key != "kind" and key not in without]
    if not names:
        return "It has no settings."
    parts = {name: getattr(Study(recipe=name).system(system), part) for name in RECIPES} if system else {}
    rows = []
    for key in names:
        values = {recipe: shown(getattr(own, key)) for recipe, own in parts.items()}
        usual = values.get("default") or default(settings, key)
        others = {value: [name for name in values if values[name] == value] for value in values.values()}
        changed = [
            f"{value} under {' and '.join(names)}" for value, names in others.items() if value != usual
        ]
        rows.append([f"`{key}`", "; ".join([usual, *changed]), meaning(settings, key)])
    return table(["key", "default", "meaning"], rows)


def kinds(part: str, classes: dict[str, Any]) -> Iterator[str]:
    for kind, settings in classes.items():
        users = [name for name in SYSTEMS if getattr(Study().system(name), part).kind == kind]
        system = kind if kind in users else next(iter(users), None)
        yield f"### The {part.replace('frontend', 'front-end')} `{kind}`"
        if system:
            yield f"The defaults are those of the system `{system}`."
        yield keys(settings, system if kind not in ("distilled", "custom") else None, part)


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield "These are the keys of a study file. [Studies and systems](studies.md) explains how they combine."
    yield from ("## The study", keys(Study))
    yield from ("## `corpora`", "Each dataset takes these keys.", keys(CorpusSettings))
    yield "## `definitions`"
    yield "As in the study: `recipe`, `size`, `frontend`, `model`, `training`, `gan` and `sweep`. Also:"
    yield keys(Definition, without=Study.model_fields)
    yield from ("## `frontend`", "`kind` chooses one of the following.", *kinds("frontend", FRONTENDS))
    yield from ("## `model`", "`kind` chooses one of the following.", *kinds("model", MODELS))
    yield "## `training`"
    yield "The defaults are those of the model `stee`. Other models have their own; see a cell's `cell.json`."
    yield keys(TrainingSettings, "lfst", "training")
    yield from ("## `gan`", keys(GANSettings))
    yield "## `measuring`"
    for name, settings in MEASURES.items():
        yield from (f"### The measure `{name}`", keys(settings))
    yield from ("## `cross_corpus`", keys(CrossCorpusSettings))
    yield from ("## `pretraining`", "Each entry takes these keys.", keys(PretrainingSettings))
    yield f"The default `frontend` is {shown(StudentSettings().frontend.model_dump(exclude_defaults=True))}."
    yield f"`training` takes these keys and defaults: {shown(PretrainingSettings(datasets='any').training)}."
    yield from ("Under each of its `datasets`:", keys(Source), "Under `teacher`:", keys(TeacherSettings))
    yield from ("## `cluster`", "None of these changes a result.", keys(ClusterSettings))


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield "`emolet COMMAND --help` prints the same. A command that fails exits with the status 1."
    for command in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        command.add_arguments(parser)
        formatter = argparse.HelpFormatter("emolet")
        names = [formatter._format_action_invocation(action) for action in parser._actions]
        helps = [re.sub(r"([<>*])", r"\\\1", action.help or "") for action in parser._actions]
        yield f"## `emolet {command.__name__.rpartition('.')[2]}`"
        yield inspect.getdoc(command)
        yield table(["argument", "meaning"], zip((f"`{name}`" for name in names), helps, strict=True))


def described(name: str, thing: Any) -> Iterator[str]:
    parameters = [
        one.replace(annotation=one.empty)
        for one in inspect.signature(thing, annotation_format=inspect.Format.STRING).parameters.values()
        if one.name != "self"
    ]
    call = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 100, subsequent_indent="    ")
    yield f"```text\n{call}\n```"
    yield f"```text\n{inspect.getdoc(thing)}\n```"


def python_page() -> Iterator[str]:
    yield "# Python"
    yield "`import emolet` gives these names. [Front-ends in Python](frontends.md) has their common rules."
    for name in emolet.__all__:
        thing = getattr(emolet, name)
        yield f"## `emolet.{name}`"
        if isinstance(thing, Path):
            yield "The path of the workflow, for [rules of your own](workflow.md#your-own-rules)."
        elif isinstance(thing, type) and issubclass(thing, Exception):
            yield f"A `{thing.__base__.__name__}`. {inspect.getdoc(thing)}"
        else:
            yield from described(name, thing)
        if name == "load":
            yield "The model has `labels`, a [`card`](files.md#the-model-file) and these methods."
            for method in ("predict", "predict_file", "predict_files", "predict_spans"):
                yield from (f"### `model.{method}`", *described(method, getattr(Predictor, method)))


def pages() -> dict[Path, str]:
    makers = {"settings.md": settings_page, "commands.md": commands_page, "python.md": python_page}
    return {FOLDER / name: "\n\n".join([NOTICE, *make()]) + "\n" for name, make in makers.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
