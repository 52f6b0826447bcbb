from pathlib import Path

from emolet.pipeline.script import run
from emolet.report.page import write_page


def main(output: Path) -> None:
    """Join the parts, which lie in the folder of the page's name, into one page."""
    write_page(output)
    print(f"The report is {output}.")


run(main)
