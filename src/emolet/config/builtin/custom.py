"""A front-end of the user's own."""

import re

from pydantic import JsonValue, field_validator

from emolet.config.kinds import BandSettings, FrontendSettings, Shape


class CustomSettings(BandSettings):
    """The class at `import_path` gets `options` and, if it takes them, the bands and hop of its rivals."""

    implementation = "emolet.frontends.custom:custom_frontend"

    import_path: str
    options: dict[str, JsonValue] = {}
    output: Shape = "maps"
    trainable: bool = False

    @field_validator("import_path")
    @classmethod
    def _names_a_class(cls, path: str) -> str:
        if not re.fullmatch(r"\w+(\.\w+)*:\w+", path):
            raise ValueError(f"write it as module:Class, such as my_frontends:Gammatone, not {path!r}")
        return path

    @property
    def gives(self) -> Shape:  # type: ignore[override]
        return self.output

    @property
    def learned(self) -> bool:
        return self.trainable


def import_path(settings: FrontendSettings) -> str | None:
    """The code that building this front-end imports, if it is not emolet's."""
    return getattr(settings, "import_path", None)
