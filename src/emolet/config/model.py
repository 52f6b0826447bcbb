"""What the settings of all models share."""

from typing import Any, ClassVar

from emolet.config.frontend import FrontendSettings, Shape
from emolet.config.settings import Settings

# Keys under `frontend`, `model`, `training` and `gan`.
Overrides = dict[str, dict[str, Any]]


class ModelSettings(Settings):
    """`implementation` names a `Classifier` as `module:class`.

    `recipes` and `sizes` hold what each changes in the default settings of a system with this model.
    `when_degraded` is what else the recipe `default` changes in `clean`, beside degrading the audio.
    """

    implementation: ClassVar[str]
    takes: ClassVar[Shape] = "maps"
    recipes: ClassVar[dict[str, Overrides]] = {}
    when_degraded: ClassVar[Overrides] = {}
    sizes: ClassVar[dict[str, Overrides]] = {}

    kind: str

    def cached(self, frontend: FrontendSettings) -> FrontendSettings | None:
        """The fixed front-end whose values training reads from a cache."""
        return None if frontend.learned else frontend

    def reads_waves(self, frontend: FrontendSettings) -> bool:
        return self.cached(frontend) is None
