import gc
from pathlib import Path

from emolet.atomic import write_text
from emolet.config.presentation import Presentation
from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.script import run
from emolet.report.result_tables import write_comparisons
from emolet.report.writing import write_parts
from emolet.store.published import read_cells, with_published_names


def main(
    cells: Path,
    output: Path,
    presentation: Presentation | None = None,
    threads: int = 1,
    tables: Path | None = None,
) -> None:
    """Write the report's tables, figures and texts into OUTPUT. CELLS is as for write_tables.py.

    TABLES gets the files of write_tables.py, which need the same intervals.
    """
    # Figures are many small objects, and frequent collections would look through them all.
    gc.set_threshold(200_000)
    shown = with_published_names(presentation or Presentation(), cells)
    comparisons = read_comparisons(read_cells(cells), shown)
    if tables:
        write_text(tables / "table3.txt", write_comparisons(comparisons, tables))
    write_parts(comparisons, output, threads)


run(main)
