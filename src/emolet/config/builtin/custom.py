"""A front-end or a model of the user's own."""

import re
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from emolet.config.builtin.dual_stream import ArrayNetworkSettings
from emolet.config.builtin.stee import STEESettings
from emolet.config.kinds import BandSettings, KindSettings, ModelSettings, Shape


def _names_a_class(path: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", path):
        raise ValueError(f"write it as module:Class, such as my_code:Gammatone, not {path!r}")
    return path


ImportPath = Annotated[str, AfterValidator(_names_a_class)]


class CustomSettings(BandSettings):
    """The class at `import_path` gets `options` and, if it takes them, the bands and hop of its rivals."""

    implementation = "emolet.frontends.custom:custom_frontend"

    import_path: ImportPath
    """Your class, as `module:Class`."""
    options: dict[str, JsonValue] = {}
    """Keyword arguments of the class. With `--config`, numbers arrive as text."""
    output: Shape = "maps"
    """Time-frequency features, or one array for each clip."""
    trainable: bool = False
    """Whether it has parameters to learn. If not, its values are computed once and cached."""

    @property
    def gives(self) -> Shape:  # type: ignore[override]
        return self.output

    @property
    def learned(self) -> bool:
        return self.trainable


class CustomModelSettings(ModelSettings):
    """The class at `import_path` gets `options` and, if it takes them, the sizes of its input and output."""

    implementation = "emolet.models.custom:CustomClassifier"
    takes = None

    import_path: ImportPath
    """Your class, as `module:Class`."""
    options: dict[str, JsonValue] = {}
    """Keyword arguments of the class. With `--config`, numbers arrive as text."""

    @classmethod
    def trained_like(cls, shape: Shape) -> type[ModelSettings]:
        return STEESettings if shape == "maps" else ArrayNetworkSettings


def import_path(settings: KindSettings) -> str | None:
    """The code that building this front-end or model imports, if it is not emolet's."""
    return getattr(settings, "import_path", None)
