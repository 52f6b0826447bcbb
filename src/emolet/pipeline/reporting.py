"""The inputs and the jobs of the report's rules, for the active study and for the published cells."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from emolet.atomic import write_json, write_text
from emolet.pipeline.fingerprints import fingerprint
from emolet.pipeline.graph import Graph
from emolet.pipeline.program import script
from emolet.pipeline.stages import RESULTS, Dataset
from emolet.pipeline.stamps import recorded, stamp
from emolet.store.cells import RECORD_FILE, CellEntry

PUBLISHED = RESULTS / "published"
PAPER = RESULTS / "paper"
# In each folder that a job here fills: the fingerprint of what it was made from.
_RECORD = "study.json"
_PACKAGE = Path(__file__).parents[1]


def report_inputs(graph: Graph, folder: Path) -> list[str]:
    """For the job that fills `folder`. Published cells are no inputs, so that nothing tries to make them."""
    if folder.is_relative_to(PAPER):
        if not any(PUBLISHED.glob(f"*/*/*/*/{RECORD_FILE}")):
            sys.exit(
                f"error: there are no cells in {PUBLISHED}. The target publish adds a study's finished ones."
            )
        inputs = []
    else:
        inputs = [str(RESULTS / "tables" / _RECORD), *map(str, graph.measures)]
    return [*inputs, stamp(str(folder), recorded(folder / _RECORD) == _fingerprint(graph, folder))]


@script
def write_report_part(graph: Graph, folder: Path) -> None:
    from emolet.report.page import write_part

    made_from = _fingerprint(graph, folder)
    write_part(_published_cells() if folder.is_relative_to(PAPER) else graph.entries(), folder)
    write_json(folder / _RECORD, {"fingerprint": made_from})


@script
def write_report(_: Graph, page: Path) -> None:
    from emolet.report.page import write_page

    write_page(page)
    print(f"The report is {page}.")


@script
def write_published_tables(graph: Graph, file: Path) -> None:
    from emolet.report.result_tables import write_tables

    made_from = _fingerprint(graph, file.parent)
    write_text(file.with_name("table3.txt"), write_tables(_published_cells(), file.parent))
    write_json(file, {"fingerprint": made_from})


@script
def publish(graph: Graph) -> None:
    from emolet.pipeline import publishing
    from emolet.store.privacy import openness

    known = {job.name: openness(job.corpus) for job in graph.jobs.values() if isinstance(job, Dataset)}
    print(publishing.publish(graph.entries(), PUBLISHED, known))


def _published_cells() -> list[CellEntry]:
    from emolet.store.published import read_published

    return [cell.entry for cell in read_published(PUBLISHED)]


def _fingerprint(graph: Graph, folder: Path) -> str:
    if folder.is_relative_to(PAPER):
        return fingerprint(_published_digest(), _code_digest())
    return fingerprint(graph.tables_fingerprint, list(map(str, graph.measures)), _code_digest())


@cache
def _published_digest() -> str:
    return _digest(PUBLISHED, PUBLISHED.glob("*/**/*.*"))


@cache
def _code_digest() -> str:
    """Of the bytes: a report is cheap to redo, and templates and reported numbers count as well."""
    packages = (_PACKAGE / name for name in ("evaluation", "report"))
    return _digest(
        _PACKAGE, (file for package in packages for file in package.rglob("*.*") if file.suffix != ".pyc")
    )


def _digest(root: Path, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(map(str, filter(Path.is_file, paths))):
        digest.update(path.removeprefix(str(root)).encode() + Path(path).read_bytes())
    return digest.hexdigest()
