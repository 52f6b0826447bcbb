"""A study: the whole config."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from emolet.config.corpus import CorpusSettings
from emolet.config.frontend import FRONTENDS
from emolet.config.settings import Settings, unknown
from emolet.config.system import Choices, Definition, System, compose

PROTOCOLS = ("speaker", "random", "official")
TABLE3_SYSTEMS = ("stft", "morlet", "superlet", "leaf", "lfst")


def _folder_name(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "_-.+" for letter in name)):
        raise ValueError(f"'{name}' names a folder, so it may hold only letters, digits and _ - . +")
    return name


def _protocol(name: str) -> str:
    if name not in PROTOCOLS:
        raise ValueError(unknown("protocol", name, PROTOCOLS))
    return name


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Name = Annotated[str, AfterValidator(_folder_name)]
Names = Annotated[list[Name], BeforeValidator(_listed), Field(min_length=1)]
Protocols = Annotated[
    list[Annotated[str, AfterValidator(_protocol)]], BeforeValidator(_listed), Field(min_length=1)
]


class Grid(Settings):
    """A product of datasets, protocols, systems and seeds. What it leaves out comes from the study."""

    datasets: Names | None = None
    protocols: Protocols | None = None
    systems: Names | None = None
    seeds: PositiveInt | None = None


class Study(Grid, Choices):
    grids: dict[str, Grid] = {}
    corpora: dict[Name, CorpusSettings] = {}
    definitions: dict[Name, Definition] = {}
    folds: int | None = Field(None, ge=2)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = 1

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        keys = {key for settings in FRONTENDS.values() for key in settings.model_fields} - {"kind"}
        for key in sorted(self.frontend.keys() - keys):
            raise ValueError(f"frontend: {unknown('key', key, keys)}")
        for name, definition in self.definitions.items():
            if name in FRONTENDS or name == "majority":
                raise ValueError(f"definitions: '{name}' is built in; give your system another name")
            if "kind" in definition.frontend:
                raise ValueError(f"definitions.{name}: choose the front-end with `base`, not with `kind`")
        for name in (*self.definitions, *(system for _, _, system, _ in self.entries())):
            self._lineage(name)
        return self

    def entries(self) -> Iterator[tuple[str, str, str, int | None]]:
        """Dataset, protocol, system and the number of seeds, for every grid. None means one round."""
        for grid in self.grids.values() or [self]:
            yield from product(
                grid.datasets or self.datasets or list(self.corpora) or ["demo"],
                grid.protocols or self.protocols or ["speaker"],
                grid.systems or self.systems or TABLE3_SYSTEMS,
                [grid.seeds or self.seeds],
            )

    def system(self, name: str, default_size: str = "cpu") -> System:
        kind, definitions = self._lineage(name)
        # The study's own keys first, so that an error names the place where the key was written.
        system = System.parse(compose(kind, self, [], default_size))
        if definitions:
            system = System.parse(compose(kind, self, definitions, default_size), f"definitions.{name}")
        return system

    def _lineage(self, name: str) -> tuple[str, list[Definition]]:
        """The built-in system that `name` stems from, and the definitions from there to `name`."""
        definitions: list[Definition] = []
        while name in self.definitions:
            if len(definitions) > len(self.definitions):
                raise ValueError(f"definitions: '{name}' is its own base")
            definitions.insert(0, self.definitions[name])
            name = definitions[0].base
        if name not in FRONTENDS:
            raise ValueError(unknown("system", name, [*FRONTENDS, *self.definitions]))
        return name, definitions
