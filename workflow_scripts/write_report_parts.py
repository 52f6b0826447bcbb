import os
from pathlib import Path

from emolet.config.presentation import Presentation
from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.script import run
from emolet.report.writing import write_parts
from emolet.store.published import read_cells, with_published_names


def main(cells: Path, output: Path, presentation: Presentation | None = None, threads: int = 1) -> None:
    """Write the report's tables, figures and texts into OUTPUT. CELLS is as for write_tables.py."""
    comparisons = read_comparisons(
        read_cells(cells), with_published_names(presentation or Presentation(), cells)
    )
    write_parts(comparisons, output, min(threads, os.process_cpu_count() or 1))


run(main)
