"""The study of the dual-stream paper: Tables 2 to 10 and Figures 7 to 12."""

from dataclasses import replace
from typing import Any

from emolet.evaluation.comparisons import Comparison
from emolet.report.papers.dual_stream import tables
from emolet.report.papers.dual_stream.figures import paper_plots
from emolet.report.papers.dual_stream.gan import gan_diagnostics
from emolet.report.papers.reported import DUAL_STREAM
from emolet.report.section import Section
from emolet.report.table import Table

_REPORTED = (
    "Columns marked as reported hold the dual-stream paper's numbers. It does not say how it split its data, "
    "so they need not be comparable with the measured ones."
)
_TEXT = "Measured in this study, and numbered as their counterparts in the dual-stream paper are."


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A section for each comparison with a dual-stream system or a GAN, and one across corpora."""
    main_systems = {comparison: system for comparison in comparisons if (system := _main_system(comparison))}
    # Cluster labels get tables alone, unless the study has nothing else to draw.
    drawn = [own for own in main_systems if not own.identity["clustered"]] or list(main_systems)
    found = []
    for comparison in comparisons:
        items = gan_diagnostics(comparison, comparison in drawn or comparison not in main_systems)
        if main := main_systems.get(comparison):
            items += tables.comparison_tables(comparison, main)
            if comparison in drawn:
                items += paper_plots(comparison, main)
            found.append(Section("The dual-stream transformer", _TEXT, items, comparison))
        elif items:
            found.append(Section("Generated examples", "", items, comparison))
    if main_systems:
        across = [tables.description_table(list(main_systems)), tables.score_table(main_systems)]
        found.append(Section("Across corpora", _TEXT, across, DUAL_STREAM))
    return [replace(section, items=list(map(_with_source, section.items))) for section in found]


def _with_source(item: Any) -> Any:
    """A table's files are read without the page, so each says where its reported numbers come from."""
    if isinstance(item, Table) and any(name.startswith("Reported") for name in item.shown):
        return replace(item, notes=[_REPORTED, *item.notes])
    return item


def _main_system(comparison: Comparison) -> str | None:
    """The system that stands for the paper's. No score has a say in it."""
    usable = [system for system in tables.dual_streams(comparison) if comparison.finished(system)]
    return "dual_stream" if "dual_stream" in usable else next(iter(usable), None)
