"""A study: the whole config."""

from collections.abc import Iterator
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import product
from operator import getitem
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from emolet.config.builtin import SYSTEMS
from emolet.config.builtin.references import SolvedSettings
from emolet.config.cluster import ClusterSettings
from emolet.config.corpus import CorpusSettings
from emolet.config.cross_corpus import CROSS_CORPUS, CrossCorpusSettings
from emolet.config.measures import DEFAULT_MEASURES, MEASURES, MeasureSettings
from emolet.config.presentation import Presentation
from emolet.config.pretraining import PretrainingSettings
from emolet.config.settings import Settings, unknown
from emolet.config.sweep import WHOLE_KEYS, Point, holder_of, point_name, swept_system
from emolet.config.system import KINDS, Choices, Definition, Recipe, System, compose, swept_rates, variant
from emolet.config.training import Degradation, GANSettings, TrainingSettings
from emolet.errors import InputError

# Under these, training and test share no speaker. `loso` is leave-one-speaker-out.
SPEAKER_PROTOCOLS = ("speaker", "loso")
PROTOCOLS = (*SPEAKER_PROTOCOLS, "random", "official", CROSS_CORPUS)
TABLE3_SYSTEMS = ("stft", "morlet", "superlet", "leaf", "lfst")
_CLASSES: dict[str, type[Settings]] = {"training": TrainingSettings, "gan": GANSettings}


def _folder_name(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "_-.+" for letter in name)):
        raise ValueError(f"'{name}' names a folder, so it may hold only letters, digits and _ - . +")
    return name


def _protocol(name: str) -> str:
    if name not in PROTOCOLS:
        raise ValueError(unknown("protocol", name, PROTOCOLS))
    return name


def _measure(name: str) -> str:
    if name not in MEASURES:
        raise ValueError(unknown("measure", name, MEASURES))
    return name


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | float | int) else given


Name = Annotated[str, AfterValidator(_folder_name)]
Names = Annotated[list[Name], BeforeValidator(_listed), Field(min_length=1)]
Protocols = Annotated[
    list[Annotated[str, AfterValidator(_protocol)]], BeforeValidator(_listed), Field(min_length=1)
]
FoldCounts = Annotated[list[Annotated[int, Field(ge=2)]], BeforeValidator(_listed), Field(min_length=1)]
Measure = Annotated[str, AfterValidator(_measure)]


class Grid(Settings):
    """A product of datasets, protocols, systems and seeds. What it leaves out comes from the study."""

    datasets: Names | None = None
    """The datasets to run: by default those under `corpora`, or else the synthetic `demo`."""
    protocols: Protocols | None = None
    """How clips are split: `speaker` (default), `random`, `official`, `loso` or `cross_corpus`."""
    systems: Names | None = None
    """Built-in or defined systems: by default `stft`, `morlet`, `superlet`, `leaf` and `lfst`."""
    seeds: PositiveInt | None = None
    """3 means seeds 0 to 2. By default one for each fold, and 3 under `cross_corpus`."""
    folds: FoldCounts | None = None
    """A number or a list: by default 5; 3 for the demo; 6 for RAVDESS under `speaker`. 10 gives 80/10/10."""
    recipes: Annotated[list[Recipe], BeforeValidator(_listed)] | None = None
    """Runs each system under each of these, with names such as `lfst+paper`."""
    learning_rates: Annotated[list[PositiveFloat], BeforeValidator(_listed)] | None = None
    """Runs each system at each of these, with names such as `lfst+lr0.001`."""
    measures: Annotated[list[Measure], BeforeValidator(_listed)] | None = None
    """What to measure on trained cells: by default `cost` and `example`."""


class Entry(NamedTuple):
    """One system in one comparison. Without a number of `seeds`, it has one repeat of the folds."""

    dataset: str
    protocol: str
    system: str
    seeds: int | None
    measures: tuple[str, ...]
    folds: int | None = None


def _sets(layer: Definition, key: str) -> bool:
    holder, last = holder_of(layer.model_dump(exclude_defaults=True), key)
    return last in holder


class Study(Grid, Choices, Presentation):
    grids: dict[str, Grid] = {}
    """Named grids, each with its own datasets, protocols, systems and so on."""
    corpora: dict[Name, CorpusSettings] = {}
    """For each dataset, where it is and how to read it."""
    definitions: dict[Name, Definition] = {}
    """Systems of your own: a `base` system, and what to change in it."""
    pretraining: dict[Name, PretrainingSettings] = {}
    """Encoders to pretrain. Each entry is also a system."""
    measuring: dict[Measure, dict[str, Any]] = {}
    """The settings of each measure."""
    without: Annotated[list[Name], BeforeValidator(_listed)] = []
    """Datasets to leave out of every grid."""
    cross_corpus: CrossCorpusSettings = CrossCorpusSettings()
    """The settings of that protocol."""
    final_models: bool = True
    """Whether the default target also trains each system on all clips."""
    calibrate_on: Literal["folds", "validation"] = "folds"
    """What calibrates a final model. With `validation`, it needs no other cell."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`cuda` is an error without a GPU."""
    threads: PositiveInt = 1
    """For each training job. On a CPU, more jobs are faster than more threads."""
    cluster: ClusterSettings = ClusterSettings()
    """The resources of jobs."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for part, kinds in KINDS.items():
            if "kind" in getattr(self, part):
                raise ValueError(f"{part}: a system chooses its kind; list it under systems, or define it")
            keys = {key for settings in kinds.values() for key in settings.model_fields} - {"kind"}
            if strangers := getattr(self, part).keys() - keys:
                raise ValueError(f"{part}: {unknown('key', min(strangers), keys)}")
        for name, definition in self.definitions.items():
            if name in SYSTEMS or name == "majority":
                raise ValueError(f"definitions: '{name}' is built in; give your system another name")
            if definition.base is None and "kind" not in definition.frontend:
                raise ValueError(f"definitions.{name}: give it a `base`, or a `frontend.kind`")
        if taken := self.pretraining.keys() & {*SYSTEMS, *self.definitions, "majority"}:
            raise ValueError(f"pretraining: '{min(taken)}' is a system already; choose another name")
        try:
            TopologicalSorter({name: [one.start] for name, one in self.pretraining.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"pretraining: '{error.args[1][0]}' starts from its own weights") from None
        for name in {*self.definitions, *(entry.system for entry in self.entries())}:
            self._lineage(name)
        for key in self.sweep.keys() - WHOLE_KEYS:
            part, name, *_ = key.split(".")
            classes = KINDS[part].values() if part in KINDS else [_CLASSES[part]]
            if name not in (keys := {field for settings in classes for field in settings.model_fields}):
                raise ValueError(f"sweep: {part}: {unknown('key', name, keys)}")
        return self

    def entries(self) -> Iterator[Entry]:
        for grid in self.grids.values() or [self]:
            recipes = [
                "" if recipe == (self.recipe or "default") else f"+{recipe}"
                for recipe in grid.recipes or self.recipes or []
            ]
            rates = [f"+lr{rate:g}" for rate in grid.learning_rates or self.learning_rates or []]
            systems = product(grid.systems or self.systems or TABLE3_SYSTEMS, recipes or [""], rates or [""])
            measures = next(
                own for own in (grid.measures, self.measures, DEFAULT_MEASURES) if own is not None
            )
            folds_to_run: list[int | None] = [*(grid.folds or self.folds or [])] or [None]
            for dataset, protocol, folds, system in product(
                grid.datasets or self.datasets or list(self.corpora) or ["demo"],
                grid.protocols or self.protocols or ["speaker"],
                folds_to_run,
                map("".join, systems),
            ):
                if dataset not in self.without:
                    yield Entry(dataset, protocol, system, grid.seeds or self.seeds, tuple(measures), folds)

    def system(
        self, name: str, default_size: str = "cpu", speech: bool = True, point: Point | None = None
    ) -> System:
        """All settings of a system; of one that is swept, at a `point` of its sweep."""
        built_in, own = self._lineage(name)
        where = f"definitions.{name}" if name in self.definitions else ""
        # The study's own keys first, so that an error names the place where the key was written.
        if built_in and own and not (self.gan or any("kind" in {*d.frontend, *d.model} for d in own)):
            System.parse(compose(self, built_in, default_size))
        if point:
            where = f"{where}.sweep" if self.definitions.get(name, Definition()).sweep else "sweep"
            own.append(Definition.parse({key: point[key] for key in WHOLE_KEYS if key in point}, where))
        try:
            settings = compose(self, built_in + own, default_size, speech)
        except InputError as error:
            raise InputError(f"config key {where}: {error}") from None
        for key, value in (point or {}).items():
            if key not in WHOLE_KEYS:
                holder, last = holder_of(settings, key)
                holder[last] = value
        return System.parse(settings, where)

    def points(self, name: str) -> dict[str, Point]:
        """The points of a system's sweep, by their names. Without a sweep, its own name has an empty one."""
        sweep, points = self._sweep(name), {}
        for values in product(*sweep.values()):
            point = dict(zip(sweep, values, strict=True))
            # As they are parsed, so that `1e-3` and `0.001` are one point.
            parsed = point | (self.system(name, point=point).model_dump(mode="json") if point else {})
            point = {key: reduce(getitem, key.split("."), parsed) for key in sweep}
            points[point_name(name, point)] = point
        return points

    def _sweep(self, name: str) -> dict[str, list[Any]]:
        """As with other settings, later layers win, and a system inherits only the keys that it has."""
        built_in, own = self._lineage(name)
        sweep = self.sweep
        for layer in built_in + own:
            sweep = {key: values for key, values in sweep.items() if not _sets(layer, key)} | layer.sweep
        written = self.definitions.get(name, Definition()).sweep
        return {key: values for key, values in sweep.items() if key in written or self._has(name, key)}

    def _has(self, name: str, key: str) -> bool:
        """Whether the setting `key` means anything to a system."""
        if key in WHOLE_KEYS:
            return True
        system, (part, field, *_) = self.system(name), key.split(".")
        if part == "gan":
            return system.gan.method != "none" or (field == "method" and not system.reads_waveforms)
        if part == "training":
            return field in Degradation.model_fields or not isinstance(system.model, SolvedSettings)
        return field in type(getattr(system, part)).model_fields

    def check_shown(self, cells: list[dict[str, str]]) -> None:
        """`reference` and `names` must fit the wildcards of the study's cells, or what is built in."""
        rates = swept_rates(systems := {swept_system(cell["system"]) for cell in cells})
        rows = {rates[system][0] if system in rates else system for system in systems}
        self.check_reference(rows)
        known = {*SYSTEMS, *PROTOCOLS, *self.definitions, *self.corpora, *self.without, "majority"}
        known |= {f"{entry.protocol}_{entry.folds}fold" for entry in self.entries() if entry.folds}
        self.check_names(
            known | rows | {cell[key] for cell in cells for key in ("dataset", "protocol", "system")}
        )

    def measure(self, name: str) -> MeasureSettings:
        return MEASURES[name].parse(self.measuring.get(name, {}), f"measuring.{name}")

    def _lineage(self, name: str | None) -> tuple[list[Definition], list[Definition]]:
        """The definitions that lead to `name`: those that are built in, and then the study's."""
        built_in: list[Definition] = []
        own: list[Definition] = []
        seen = set()
        while name is not None:
            if name in seen:
                raise ValueError(f"definitions: '{name}' is its own base")
            seen.add(name)
            if name in SYSTEMS:
                built_in.insert(0, Definition.parse(SYSTEMS[name]))
            else:
                own.insert(0, self.definitions.get(name) or self._variant(name))
            name = (built_in or own)[0].base
        return built_in, own

    def _variant(self, name: str) -> Definition:
        if name in self.pretraining:
            return Definition(frontend={"kind": "distilled", "weights": name}, model={"kind": "probe"})
        base, recipe, rate = variant(name)
        if base == name:
            raise ValueError(unknown("system", name, [*SYSTEMS, *self.definitions, *self.pretraining]))
        training = {"learning_rate": rate} if rate else {}
        return Definition.parse({"base": base, "recipe": recipe, "training": training})
