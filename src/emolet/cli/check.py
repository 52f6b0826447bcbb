"""Count a corpus's clips by class and speaker, and list every problem in it."""

import argparse
from functools import partial
from pathlib import Path

from emolet.cli.options import pair
from emolet.config.corpus import FOLDER_ROLES, Columns, CorpusSettings
from emolet.errors import InputError

_PLAIN_KEYS = (
    *("channel", "clusters", "max_clips", "max_unusable", "sheet", "encoding"),
    *("layout", "numeric_labels", "drop_incomplete"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    flag, repeated = partial(option, action="store_true"), partial(option, action="append")
    source = "a table of labels (CSV, TSV or XLSX), or a folder with one subfolder a class"
    column = f"name the column for a role ({', '.join(Columns.model_fields)}); ROLE= ignores it"
    layout = f"what each level of folders names ({', '.join(FOLDER_ROLES)}), such as speaker/label"
    option("source", type=Path, help=source)
    option("--path", type=Path, help="the folder that the table's paths start from (default: its own)")
    option("--reader", help="read the folder as a published corpus, such as emodb or iemocap")
    repeated("--column", type=pair, metavar="ROLE=HEADER", help=column)
    repeated("--merge", type=pair, metavar="OLD=NEW", help="rename or merge a label")
    repeated("--drop", metavar="LABEL", help="leave out the clips with this label")
    flag("--drop-incomplete", help="leave out clips with no label, speaker, group or split")
    repeated("--real-label", metavar="LABEL", help="a class, though named like unknown or NA")
    repeated("--real-speaker", metavar="NAME", help="one person or group, though named like NA")
    flag("--numeric-labels", help="numbers are classes, not ratings")
    option("--layout", metavar="ROLE/ROLE", help=layout)
    option("--channel", help="left, right, mix or a number from 0, for rows that name none")
    option("--clusters", metavar="N", help="label the clips by N clusters of their descriptors")
    option("--max-clips", metavar="N", help="take a fixed sample of at most N clips")
    option("--max-unusable", metavar="SHARE", help="leave out bad clips, up to this share of all")
    option("--sheet", help="the workbook's sheet, if several hold tables")
    option("--encoding", help="of a CSV or TSV file that is not UTF-8, such as cp1252")
    flag("--all", help="list every problem; by default similar ones are summarised")


def run(arguments: argparse.Namespace) -> int:
    """Print the check. The exit status is 1 if it found errors."""
    from emolet.corpora.check import check_corpus

    report = check_corpus(*open_source(arguments))
    print(report.text(arguments.all))
    return 1 if report.errors else 0


def open_source(arguments: argparse.Namespace) -> tuple[CorpusSettings, Path]:
    """The corpus that the arguments describe, and its folder."""
    from emolet.corpora.catalogue import resolve_corpus
    from emolet.corpora.listing import local_root

    settings = resolve_corpus(arguments.source.stem, given_settings(arguments))
    return settings, local_root(settings) or arguments.source


def given_settings(arguments: argparse.Namespace) -> CorpusSettings:
    """What the arguments say, without the reader's defaults."""
    source = arguments.source
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if source.is_dir() and arguments.path:
        raise InputError(f"--path goes with a table of labels, and {source} is a folder")
    given = {
        "reader": arguments.reader or ("folders" if source.is_dir() else "table"),
        "manifest": None if source.is_dir() else source,
        "path": source if source.is_dir() else arguments.path,
        "columns": dict(arguments.column) if arguments.column else None,
        "merge_labels": dict(arguments.merge) if arguments.merge else None,
        "drop_labels": arguments.drop,
        "real_labels": arguments.real_label,
        "real_speakers": arguments.real_speaker,
        **{key: getattr(arguments, key) for key in _PLAIN_KEYS},
    }
    return CorpusSettings.parse({key: value for key, value in given.items() if value is not None})
