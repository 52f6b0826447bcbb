"""A front-end of the user's own."""

import re
from typing import Any

from pydantic import JsonValue, field_validator

from emolet.config.frontend import BandSettings, FrontendSettings, Shape
from emolet.config.outside_code import source_digests
from emolet.pipeline.fingerprints import code_fingerprint

_IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+")


class CustomSettings(BandSettings):
    """The class at `import_path` gets `options` and, if it takes them, the bands and hop of its rivals."""

    implementation = "emolet.frontends.custom.loading:custom_frontend"

    import_path: str
    options: dict[str, JsonValue] = {}
    output: Shape = "maps"
    trainable: bool = False

    @field_validator("import_path")
    @classmethod
    def _names_a_class(cls, path: str) -> str:
        if not _IMPORT_PATH.fullmatch(path):
            raise ValueError(f"write it as module:Class, such as my_frontends:Gammatone, not {path!r}")
        return path

    @property
    def gives(self) -> Shape:  # type: ignore[override]
        return self.output

    @property
    def learned(self) -> bool:
        return self.trainable

    def outside_identity(self) -> Any:
        digests, of_emolet = source_digests(self.import_path.partition(":")[0])
        return digests, code_fingerprint(*of_emolet, *(name.rpartition(".")[0] for name in of_emolet))


def import_path(settings: FrontendSettings) -> str | None:
    """The code that building this front-end imports, if it is not emolet's."""
    return settings.import_path if isinstance(settings, CustomSettings) else None


FRONTENDS: dict[str, type[FrontendSettings]] = {"custom": CustomSettings}
