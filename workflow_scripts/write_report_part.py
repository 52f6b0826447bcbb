from pathlib import Path

from emolet.pipeline.script import run
from emolet.report.page import write_part
from emolet.store.published import read_cells


def main(cells: Path, output: Path) -> None:
    """Write the part of the report that OUTPUT is named for. CELLS is as for write_tables.py."""
    write_part(read_cells(cells), output)


run(main)
