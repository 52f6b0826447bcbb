from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.pipeline.publishing import publish
from emolet.pipeline.script import run
from emolet.store.cells import read_cell_list
from emolet.store.privacy import openness


def main(cells: Path, output: Path, corpora: dict | None = None) -> None:
    """Add the finished CELLS to the published ones in OUTPUT. A dataset that CORPORA lacks stays private."""
    known = {name: openness(CorpusSettings.parse(corpus)) for name, corpus in (corpora or {}).items()}
    output.mkdir(parents=True, exist_ok=True)  # Even empty, it keeps emolet's own cells out of the report.
    print(publish(read_cell_list(cells), output, known))


run(main)
