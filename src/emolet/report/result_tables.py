"""Writing a study's result files."""

from collections.abc import Sequence
from pathlib import Path

from emolet.atomic import atomic_path, write_text
from emolet.config.presentation import Presentation
from emolet.evaluation.comparisons import Comparison, read_comparisons, stacked
from emolet.evaluation.cross_corpus import tested_on_own_dataset
from emolet.evaluation.mcnemar import mcnemar_rows
from emolet.evaluation.selection import compared_pairs, featured
from emolet.evaluation.subgroups import subgroup_rows, with_attributes
from emolet.evaluation.summaries import (
    calibration_rows,
    cell_rows,
    difference_rows,
    score_rows,
    system_coverage_rows,
)
from emolet.evaluation.suspects import suspect_labels
from emolet.evaluation.sweeps import sweep_rows
from emolet.report.table import write_csv
from emolet.report.table3 import wide_tables
from emolet.store.cells import CellEntry


def write_tables(cells: Sequence[CellEntry], folder: Path, presentation: Presentation | None = None) -> str:
    """Write the files that docs/reference/files.md lists into `folder`, and return Table 3 as text."""
    return write_comparisons(read_comparisons(cells, presentation), folder)


def write_comparisons(every: Sequence[Comparison], folder: Path) -> str:
    """As `write_tables`, for cells that have been read."""
    comparisons = tested_on_own_dataset(every)
    shown = featured(comparisons)
    # Everything is computed first, so that bad input leaves no mix of old and new files.
    frames = {
        "predictions.parquet": stacked(every, with_attributes),
        "splits.parquet": stacked(every, lambda comparison: comparison.splits),
        "cells.csv": stacked(every, cell_rows),
        "mcnemar.csv": stacked(comparisons, mcnemar_rows),
        "differences.csv": stacked(
            comparisons,
            lambda comparison: difference_rows(
                comparison, compared_pairs(comparison, shown.get(comparison, []))
            ),
        ),
        "calibration.csv": stacked(comparisons, calibration_rows),
        "coverage.csv": stacked(comparisons, lambda one: system_coverage_rows(one, shown.get(one, []))),
        "suspect_labels.csv": suspect_labels(comparisons),
        "sweep.csv": stacked(every, sweep_rows),
        "subgroups.csv": stacked(comparisons, subgroup_rows),
        "table3.csv": stacked(comparisons, score_rows),
    }
    tables = wide_tables(comparisons)

    markdown = [table.render("md").removeprefix("Table 3. ") for table in tables]
    write_text(folder / "table3.md", "\n".join(["# Table 3\n", *markdown]))
    latex = [table.render("tex") for table in tables]
    write_text(folder / "table3.tex", "\n".join(latex))
    for name, frame in frames.items():
        if name.endswith(".csv"):
            write_csv(frame, folder / name)
        else:
            with atomic_path(folder / name) as partial:
                frame.to_parquet(partial, index=False)
    return "\n".join(table.render("txt") for table in tables)
