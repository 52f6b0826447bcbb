from pathlib import Path

from emolet.atomic import write_text
from emolet.config.presentation import Presentation
from emolet.pipeline.script import run
from emolet.report.result_tables import write_tables
from emolet.store.published import read_cells, with_published_names


def main(cells: Path, output: Path, presentation: Presentation | None = None) -> None:
    """Write Table 3 and the other result files. CELLS is a list of cells, or a folder of published ones."""
    shown = with_published_names(presentation or Presentation(), cells)
    write_text(output / "table3.txt", write_tables(read_cells(cells), output, shown))


run(main)
