"""Reading a study from `--configfile` and `--config` as Snakemake does, but without losing any of it."""

import argparse
import json
import re
import shlex
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from emolet.config.study import Study
from emolet.errors import InputError
from emolet.pipeline.paths import BASE_CONFIG, ROOT, SNAKEFILE, here_or_shipped

_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(?:(\s*)(:))?')
_YAML_TAG = "tag:yaml.org,2002:"


class ConfigOptions(NamedTuple):
    """All files apply in order, and then all pairs."""

    files: list[str]
    pairs: list[str]

    def __str__(self) -> str:
        words = ["--configfile", *self.files] if self.files else []
        return shlex.join([*words, "--config", *self.pairs] if self.pairs else words)


def add_config_options(parser: argparse.ArgumentParser) -> None:
    shared: dict[str, Any] = {"action": "extend", "default": [], "help": "as for `run`"}
    parser.add_argument("--configfile", "--configfiles", nargs="+", metavar="FILE", **shared)
    parser.add_argument("--config", "-C", nargs="*", metavar="KEY=VALUE", **shared)


def read_config(files: Sequence[str], pairs: Sequence[str] = ()) -> dict[str, Any]:
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.utils import update_config
    from snakemake_interface_common.exceptions import WorkflowError

    files = [str(ROOT / BASE_CONFIG), *map(here_or_shipped, files)]
    check_config(files, pairs)
    config: dict[str, Any] = {}
    for name in files:
        try:
            update_config(config, load_configfile(name))
        except WorkflowError as error:
            raise InputError(f"{name}: {error}") from None
    try:
        update_config(config, parse_config(pairs))
    except ValueError as error:
        raise InputError(str(error)) from None
    return config


def whole_config(workflow: Any, config: dict[str, Any]) -> tuple[dict[str, Any], ConfigOptions]:
    """Snakemake's `config` over the base config, with what it has dropped.

    Of a repeated option, Snakemake keeps only the last. And with `configfile:`, the base config would
    override that of a workflow which includes this one.
    """
    from snakemake.utils import update_config

    merged = read_config([])
    update_config(merged, config)
    settings = workflow.config_settings
    kept = ConfigOptions(list(map(str, settings.configfiles)), list(settings.config_args or []))
    check_config(kept.files, kept.pairs)
    # A program that calls Snakemake, or a workflow that imports this one, has a command line of its own.
    if not (is_main(workflow) and "snakemake" in Path(sys.argv[0]).parts[-2:]):
        return merged, kept
    parser = argparse.ArgumentParser(add_help=False)
    add_config_options(parser)
    # This parser does not know the flags that may stand before the C, as in -nC.
    given, _ = parser.parse_known_args([re.sub(r"^-[a-zA-Z]+C$", "-C", word) for word in sys.argv[1:]])
    files = kept.files
    if len(given.configfile) > len(files):
        files = _absolute(given.configfile, kept.files, moved=workflow.overwrite_workdir is not None)
    options = ConfigOptions(files, max(kept.pairs, given.config, key=len))
    return merged if options == kept else read_config(*options), options


def is_main(workflow: Any) -> bool:
    return Path(workflow.main_snakefile).resolve() == SNAKEFILE.resolve()


def parse_study(config: dict[str, Any], snakefile: Path | None) -> Study:
    """A user's `snakefile` may have keys of its own. One that it never names, and is near ours, is a typo."""
    if snakefile:
        text = snakefile.read_text(encoding="utf-8", errors="replace")
        config = {
            key: value
            for key, value in config.items()
            if key in Study.model_fields
            or (
                get_close_matches(str(key), Study.model_fields, cutoff=0.8)
                and not re.search(rf"""["'[]{re.escape(str(key))}["'\]]""", text)
            )
        }
    return Study.parse(config)


def _absolute(typed: list[str], kept: list[str], moved: bool) -> list[str]:
    """After --directory, only the files that Snakemake has kept show where the command was typed."""
    start = None if moved else Path.cwd()
    for name, whole in zip(reversed(typed), reversed(kept), strict=False):
        if not Path(name).is_absolute():
            start = Path(whole).parents[len(Path(name).parts) - 1]
    if start is None and not all(Path(name).is_absolute() for name in typed):
        raise InputError(f"with --directory, name the files together: --configfile {shlex.join(typed)}")
    return [str(Path(start or "", name)) for name in typed]


def check_config(files: Sequence[str], pairs: Sequence[str] = ()) -> None:
    """Snakemake answers a file that is no text with a traceback, and keeps the last of two equal keys."""
    problems = []
    for name in files:
        if not Path(name).is_file():
            raise InputError(f"there is no config file {name}; --configfile takes all names that follow it")
        try:
            text = Path(name).read_text(encoding="utf-8")
        except UnicodeError:
            raise InputError(f"{name} is not UTF-8 text; --configfile takes a study in YAML") from None
        for key, first, second in _repeated_keys(_as_yaml(text)):
            lines = f"line {first}" if first == second else f"lines {first} and {second}"
            problems.append(f"{name}: the key {key} is given twice, in {lines}; join the two")
    for name, _, value in (pair.partition("=") for pair in pairs):
        problems += [f"--config: the key {name}.{key} is given twice" for key, *_ in _repeated_keys(value)]
    if problems:
        raise InputError("\n".join(problems))


def _as_yaml(text: str) -> str:
    """Only YAML's parser tells lines. It reads JSON, but for tabs, odd letters and a break before a colon."""
    try:
        json.loads(text)
    except ValueError:
        return text
    plain = _JSON_STRING.sub(lambda found: json.dumps(json.loads(found[1])) + found.expand(r"\3\2"), text)
    return plain.replace("\t", " ")


def _repeated_keys(text: str) -> list[tuple[str, int, int]]:
    """Each as a dotted path, with its two lines. Text that is no YAML is left to Snakemake's message."""
    repeated: list[tuple[str, int, int]] = []
    visited = set()  # An alias leads to a node again.

    def visit(node: yaml.Node | None, path: str) -> None:
        if node in visited:
            return
        visited.add(node)
        if isinstance(node, yaml.SequenceNode):
            for number, item in enumerate(node.value):
                visit(item, f"{path}{number}.")
        elif isinstance(node, yaml.MappingNode):
            lines: dict[object, int] = {}
            for key, value in node.value:
                meanings, line = _meanings(key), key.start_mark.line + 1
                if earlier := meanings & lines.keys():
                    repeated.append((f"{path}{key.value}", lines[earlier.pop()], line))
                lines = dict.fromkeys(meanings, line) | lines
                visit(value, f"{path}{key.value}.")

    try:
        visit(yaml.compose(text, yaml.SafeLoader), "")
    except yaml.YAMLError:
        return []
    return repeated


def _meanings(key: yaml.Node) -> set[object]:
    """YAML reads `01` and `1` as one number, and settings then turn that into the text `"1"`."""
    kind = key.tag.removeprefix(_YAML_TAG)
    if kind == "merge" or not isinstance(key, yaml.ScalarNode):
        return set()
    if kind in ("int", "float", "bool", "null"):
        value = yaml.SafeLoader("").construct_object(key)
        return {value, str(value)}
    return {key.value}
