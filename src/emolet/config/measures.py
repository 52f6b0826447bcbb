"""What can be measured on a trained cell, beside its predictions."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator

from emolet.config.settings import Settings
from emolet.config.system import System


class MeasureSettings(Settings):
    """`implementation` names, as `module:function`, a function from a `TrainedCell` and these to a table."""

    implementation: ClassVar[str]
    # Which cells of a system get the measure: those of the first repeat of the folds, or seed 0.
    cells: ClassVar[Literal["repeat", "first"]] = "first"

    def applies(self, system: System) -> bool:
        return True

    def other_datasets(self) -> tuple[str, ...]:
        """Datasets whose clips the measure reads, beside the cell's own."""
        return ()

    def outside_files(self) -> list[Path]:
        """The user's files that the measure reads. Their content enters its fingerprint."""
        return []


class CostSettings(MeasureSettings):
    implementation = "emolet.measures.cost:cost"

    seconds: float = Field(3.0, ge=0.1, le=600)


class ExampleSettings(MeasureSettings):
    implementation = "emolet.measures.example:example"

    seconds: PositiveFloat = 2.0

    def applies(self, system: System) -> bool:
        return system.frontend.gives == "maps"


class RobustnessSettings(MeasureSettings):
    implementation = "emolet.measures.robustness:robustness"
    cells = "repeat"

    snrs: tuple[float, ...] = (20, 10, 5, 0)
    real_noise: Path | None = None
    real_noise_snrs: tuple[float, ...] = (20,)
    pauses: bool = True
    click: bool = True
    quiet: bool = True
    echo: bool = True
    telephone: bool = True
    datasets: tuple[str, ...] = ()
    same_labels: dict[str, str] = {}

    @field_validator("real_noise")
    @classmethod
    def _existing_folder(cls, folder: Path | None) -> Path | None:
        if folder and not folder.expanduser().is_dir():
            raise ValueError(f"there is no folder {folder.absolute()}")
        return folder and folder.expanduser()

    def other_datasets(self) -> tuple[str, ...]:
        return self.datasets

    def outside_files(self) -> list[Path]:
        return sorted(filter(Path.is_file, self.real_noise.rglob("*"))) if self.real_noise else []


class ImportanceSettings(MeasureSettings):
    implementation = "emolet.measures.importance:importance"
    cells = "repeat"

    repeats: int = Field(5, ge=2)
    most_features: NonNegativeInt = 500

    def applies(self, system: System) -> bool:
        # The dimensions of a pretrained encoder have no names.
        return system.frontend.gives == "array" and system.frontend.kind not in ("pretrained", "distilled")


class DescriptorTracksSettings(MeasureSettings):
    implementation = "emolet.measures.descriptor_tracks:descriptor_tracks"

    def applies(self, system: System) -> bool:
        return system.frontend.kind == "descriptors"


class PresetsSettings(MeasureSettings):
    """The K-transform's presets on a signal of chirps and clicks."""

    implementation = "emolet.measures.presets:presets"

    def applies(self, system: System) -> bool:
        return system.frontend.kind == "ktransform"


MEASURES: dict[str, type[MeasureSettings]] = {
    "cost": CostSettings,
    "example": ExampleSettings,
    "robustness": RobustnessSettings,
    "importance": ImportanceSettings,
    "anatomy": DescriptorTracksSettings,
    "presets": PresetsSettings,
}
DEFAULT_MEASURES: tuple[str, ...] = ("cost", "example")
