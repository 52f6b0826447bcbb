"""Results that belong to none of some studies."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from emolet.atomic import PARTIAL_FILES
from emolet.pipeline.stages import RESULTS, log_of

# The declared file of each stage. Downloads stay, since they may be hard to get again.
_DECLARED = {
    "clips": "*/*/clips.json",
    "splits": "*/*/*/split.parquet",
    "features": "*/*/*/features.parquet",
    "generated": "*/*/*/*/generated.parquet",
    "cells": "*/*/*/*/cell.json",
    "groups": "*/*/*/*/complete",
}
# Only what the workflow has named is ever removed.
_FOLDER = re.compile(r"(seed\d+-)?[0-9a-f]{12}")
_MEASURE = re.compile(r"\w+-[0-9a-f]{12}\.parquet")


class Unused(NamedTuple):
    path: Path
    declared: Path | None  # The file that says that the result is complete.

    @property
    def megabytes(self) -> float:
        return (
            sum(file.lstat().st_size for file in (self.path, *self.path.rglob("*")) if file.is_file()) / 1e6
        )

    def remove(self) -> None:
        if self.declared:
            # First, so that what an interrupted removal leaves is never taken for a result.
            self.declared.unlink(missing_ok=True)
            for suffix in (".log", ".attempt"):
                Path(log_of(self.declared)).with_suffix(suffix).unlink(missing_ok=True)
        if self.path.is_dir():
            shutil.rmtree(self.path)
        else:
            self.path.unlink(missing_ok=True)


def find_unused(used: set[Path]) -> Iterator[Unused]:
    """Folders of results, and within those that are used, old measures and what killed writers left."""
    for stage, pattern in _DECLARED.items():
        folders, _, name = pattern.rpartition("/")
        for folder in sorted((RESULTS / stage).glob(folders)):
            if not _FOLDER.fullmatch(folder.name) or folder.is_symlink() or not folder.is_dir():
                continue
            if folder / name not in used:
                yield Unused(folder, folder / name)
                continue
            for file in sorted(folder.iterdir()):
                if file.match(PARTIAL_FILES):
                    yield Unused(file, None)
                elif _MEASURE.fullmatch(file.name) and file not in used:
                    yield Unused(file, file)
