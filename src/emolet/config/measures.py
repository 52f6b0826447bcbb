"""What can be measured on a trained cell, beside its predictions."""

from typing import ClassVar, Literal

from emolet.config.settings import Settings
from emolet.config.system import System


class MeasureSettings(Settings):
    """`implementation` names, as `module:function`, a function from a `Subject` and these to a table."""

    implementation: ClassVar[str]
    # Which cells of a system get the measure: all, those of the first round of folds, or seed 0.
    cells: ClassVar[Literal["all", "round", "first"]] = "first"

    def applies(self, system: System) -> bool:
        return True

    def other_datasets(self) -> tuple[str, ...]:
        """Datasets whose clips the measure reads, beside the cell's own."""
        return ()


MEASURES: dict[str, type[MeasureSettings]] = {}
DEFAULT_MEASURES: tuple[str, ...] = ()
