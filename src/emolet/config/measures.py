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
    """The length of the clip that is timed."""


class ExampleSettings(MeasureSettings):
    implementation = "emolet.measures.example:example"

    seconds: PositiveFloat = 2.0
    """The clip whose length is nearest to this is shown."""

    def applies(self, system: System) -> bool:
        return system.frontend.gives == "maps"


class RobustnessSettings(MeasureSettings):
    implementation = "emolet.measures.robustness:robustness"
    cells = "repeat"

    snrs: tuple[float, ...] = (20, 10, 5, 0)
    """White noise, so many dB below the clip's power."""
    real_noise: Path | None = None
    """A folder with up to an hour of recorded noise."""
    real_noise_snrs: tuple[float, ...] = (20,)
    """That noise, so many dB below the clip's power."""
    pauses: bool = True
    """Pauses of 0.5 to 5 s around and within, silent or with room noise 25 to 60 dB down."""
    click: bool = True
    """One click of up to 5 ms, 6 to 26 dB above the clip's peak."""
    quiet: bool = True
    """The clip with its peak 30 dB below full scale, in 16 bits."""
    echo: bool = True
    """A simulated room like those of training."""
    telephone: bool = True
    """A simulated telephone line, unless the corpus already has one."""
    datasets: tuple[str, ...] = ()
    """Other corpora to predict, on the classes that both have."""
    same_labels: dict[str, str] = {}
    """Pairs their labels with the model's, as in `{calm: neutral}`."""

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
    """How often each feature is shuffled."""
    most_features: NonNegativeInt = 500
    """With more features than this, only families are measured."""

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
