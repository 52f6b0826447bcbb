"""What the settings of all front-ends share."""

from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, PositiveFloat

from emolet.config.settings import Settings

# Maps have a frame every hop. An array has one shape for all clips, and is never cropped.
Shape = Literal["maps", "array"]


class FrontendSettings(Settings):
    """`implementation` names a `Frontend` as `module:class`."""

    implementation: ClassVar[str]
    gives: ClassVar[Shape] = "maps"

    kind: str

    @property
    def learned(self) -> bool:
        """Whether training changes the front-end. If not, its values are computed once and cached."""
        return False

    def arguments(self, sample_rate: int) -> dict[str, Any]:
        """The keyword arguments of `implementation`."""
        return {"sample_rate": sample_rate, **self.model_dump(exclude={"kind"})}

    def outside_files(self) -> list[Path]:
        """The user's files that the front-end reads. Their content enters its fingerprint."""
        return []


class BandSettings(FrontendSettings):
    bands: int = Field(48, ge=2, le=1024)
    hop_ms: PositiveFloat = 20.0
    f_min: PositiveFloat = 60.0
    f_max: PositiveFloat | None = None

    def arguments(self, sample_rate: int) -> dict[str, Any]:
        arguments = super().arguments(sample_rate)
        hop = max(1, round(arguments.pop("hop_ms") * sample_rate / 1000))
        return arguments | {"hop": hop}
