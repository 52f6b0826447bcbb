"""From a study to the wildcards, inputs and params of its jobs, and so to the folder of each result."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from emolet.config.builtin import FRONTENDS
from emolet.config.builtin.custom import import_path
from emolet.config.builtin.distilled import DistilledSettings, require_allowed
from emolet.config.corpus import CorpusSettings
from emolet.config.cross_corpus import CROSS_CORPUS, POOLED, POOLED_PROTOCOLS, SINGLE_CORPUS
from emolet.config.pretraining import PretrainingSettings
from emolet.config.study import Study
from emolet.config.sweep import Point, swept_system
from emolet.config.system import System
from emolet.config.training import Degradation
from emolet.corpora import ATTRIBUTES_FILE, MANIFEST_FILE, SPLIT_FILE, catalogue
from emolet.corpora.builtin import CORPORA
from emolet.corpora.readers import reader_module
from emolet.encoders.weights import WEIGHTS_FILE
from emolet.errors import InputError
from emolet.pipeline.datasets import Dataset, pooled_datasets, read_datasets
from emolet.pipeline.fingerprints import Code, fingerprint
from emolet.pipeline.finished import is_finished
from emolet.pipeline.heard import has_heard, weights_card
from emolet.pipeline.paths import MARKERS, result_of
from emolet.store.cells import GAN_STATISTICS_FILE, CellEntry, dump_cell_list

# The protocol of a final model, whose split has no test set.
FINAL = "final"
# None of the default systems has a GAN, so the demo trains a final model of this one too.
_DEMO_GAN_SYSTEM = "dual_stream"
# There are no folds to vary between, and one run could not tell two systems apart.
_CROSS_CORPUS_SEEDS = 3
_LISTING_CODE = "emolet.corpora.listing.list_recordings"
# Keys of a corpus that only say where it is or how to read its table. What they lead to is digested.
_PLACE_KEYS = {"path", "url", "checksum", "manifest", "columns", "sheet", "encoding"}
_SPLIT_KEYS = {"folds", "rare_labels"}
_LABEL_KEYS = {
    *("layout", "merge_labels", "drop_labels", "drop_incomplete", "real_labels", "real_speakers"),
    *("numeric_labels", "max_unusable", "clusters", "cluster_share"),
}


@dataclass(frozen=True)
class Job:
    """One run of a rule. `inputs` holds the markers of other jobs, and `params` its script's arguments."""

    rule: str
    marker: str
    title: str
    wildcards: dict[str, str]
    inputs: dict[str, list[str]]
    params: dict[str, str]

    @property
    def result(self) -> Path:
        return result_of(self.marker)


@dataclass
class Plan:
    """`jobs` holds all by their markers. The other members name some of them."""

    jobs: dict[str, Job] = field(default_factory=dict)
    cells: list[str] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    finals: list[str] = field(default_factory=list)  # The cells of final models.
    # For each of those, its system's cells on its dataset, under the strictest protocol.
    folds: dict[str, list[str]] = field(default_factory=dict)
    weights: dict[str, str] = field(default_factory=dict)  # The job of each entry under `pretraining`.
    wanted: list[str] = field(default_factory=list)  # What the default target asks for.
    datasets: dict[str, Dataset] = field(default_factory=dict)
    pool: list[str] = field(default_factory=list)  # The datasets of the protocol `cross_corpus`.
    points: dict[str, dict[str, Any]] = field(default_factory=dict)  # Of sweeps, by their names as systems.
    attributes: dict[str, str] = field(default_factory=dict)  # The job of each dataset that has any.

    def sources(self, dataset: str, protocol: str = "") -> list[str]:
        """The datasets whose clips a job with these wildcards reads."""
        is_pooled = protocol in POOLED_PROTOCOLS or dataset not in self.datasets
        return self.pool if is_pooled else [dataset]

    def read_by(self, job: Job) -> list[str]:
        return self.sources(job.wildcards["dataset"], job.wildcards.get("protocol", ""))

    def trained_on(self, dataset: str, protocol: str) -> list[str]:
        """Those of its `sources` that a cell learns from."""
        if protocol == CROSS_CORPUS:
            return [name for name in self.pool if name != dataset]
        return self.sources(dataset)

    def missing(self, markers: Iterable[str]) -> list[Job]:
        """The jobs that must run for `markers`, each after those that it needs."""
        found: dict[str, Job | None] = {}

        def visit(marker: str) -> None:
            if marker not in found and is_finished(marker):
                found[marker] = None
            elif marker not in found:
                for needed in self.jobs[marker].inputs.values():
                    for one in needed:
                        visit(one)
                found[marker] = self.jobs[marker]

        for marker in markers:
            visit(marker)
        return [job for job in found.values() if job]

    def cell_list(self) -> str:
        """The study's cells and their files, as tables, the report and `publish` read them."""
        attached: dict[str, dict[str, Path]] = {cell: {} for cell in self.cells}
        for measure in map(self.jobs.__getitem__, self.measures):
            attached[measure.inputs["cell"][0]][measure.wildcards["measure"]] = measure.result
        return dump_cell_list(self._entry(self.jobs[cell], attached[cell]) for cell in self.cells)

    def _entry(self, cell: Job, attachments: dict[str, Path]) -> CellEntry:
        names, corpus = cell.wildcards, self.datasets[cell.wildcards["dataset"]].corpus
        split = self.jobs[cell.inputs["split"][0]]
        for marker in cell.inputs["generated"]:
            attachments["gan"] = result_of(marker) / GAN_STATISTICS_FILE
        attributes = self.attributes.get(names["dataset"])
        return CellEntry(
            dataset=names["dataset"],
            protocol=names["protocol"],
            system=names["system"],
            seed=int(names["seed"]),
            folds=int(split.params["folds"]),
            folder=cell.result,
            split=split.result / SPLIT_FILE,
            manifest=result_of(cell.inputs["clips"][0]) / MANIFEST_FILE,
            synthetic=catalogue.is_synthetic(corpus),
            simulated=catalogue.is_simulated(corpus),
            reader=str(corpus.reader),
            attachments=attachments,
            point=self.points.get(names["system"], {}),
            attributes=result_of(attributes) / ATTRIBUTES_FILE if attributes else None,
        )


def plan_study(study: Study, code: Code | None = None) -> Plan:
    """Mistakes in the study raise an `InputError` here, before any work."""
    planner = _Planner(study, code or Code())
    plan, finals = planner.plan, {}
    plan.weights = {name: planner.pretrained(name).marker for name in study.pretraining}
    tested: dict[str, list[Job]] = defaultdict(list)
    entries = [
        entry._replace(system=point) for entry in study.entries() for point in planner.points(entry.system)
    ]
    if idle := study.sweep.keys() - {key for point in plan.points.values() for key in point}:
        raise InputError(
            f"config key sweep: {min(idle)} reaches no system; each lacks that setting, or defines it"
        )
    for name, protocol, system, seeds, measures, asked_folds in entries:
        folds = plan.datasets[name].folds(protocol, asked_folds)
        is_pooled = protocol == CROSS_CORPUS
        runs = range(seeds or (_CROSS_CORPUS_SEEDS if is_pooled else folds))
        cells = [planner.cell(name, protocol, folds, system, seed) for seed in runs]
        plan.cells += [cell.marker for cell in cells]
        # Of two datasets, the others are one already.
        if is_pooled and study.cross_corpus.matrix and len(plan.pool) > 2:
            plan.cells += [planner.cell(name, SINGLE_CORPUS, 1, system, seed).marker for seed in runs]
        final = POOLED if is_pooled else name
        finals[final, system] = planner.cell(final, FINAL, 1, system, 0)
        tested[finals[final, system].marker] += cells
        plan.measures += [job.marker for one in measures for job in planner.measures(one, cells, folds)]
    if not any(grid.systems for grid in (study, *study.grids.values())):
        for name in {name for name, _ in finals if planner.is_synthetic(name)}:
            finals[name, _DEMO_GAN_SYSTEM] = planner.cell(name, FINAL, 1, _DEMO_GAN_SYSTEM, 0)
    described = {entry.dataset: planner.attributes(entry.dataset) for entry in entries}
    plan.attributes = {name: job.marker for name, job in described.items() if job}
    plan.cells, plan.measures = list(dict.fromkeys(plan.cells)), list(dict.fromkeys(plan.measures))
    plan.finals = [job.marker for job in finals.values()]
    study.check_shown([plan.jobs[cell].wildcards for cell in plan.cells])
    plan.folds = {final: [cell.marker for cell in strictest(tested[final])] for final in plan.finals}
    plan.wanted = [*plan.cells, *(plan.finals if study.final_models else []), *plan.measures]
    return plan


def strictest(cells: Sequence[Job]) -> list[Job]:
    """The cells of the one protocol among theirs that says most of new speakers, at its most folds."""

    def rank(cell: Job) -> tuple[bool, bool, str, int]:
        name = cell.wildcards["protocol"]
        return name == "random", name == "official", name, -json.loads(cell.params["origin"])["folds"]

    ranks = {cell.marker: rank(cell) for cell in cells}
    best = min(ranks.values(), default=None)
    return list({cell.marker: cell for cell in cells if ranks[cell.marker] == best}.values())


class _Planner:
    """One method a rule. Each gives the job for its wildcards, and first those that this needs."""

    def __init__(self, study: Study, code: Code) -> None:
        self.study, self.code, self.plan = study, code, Plan(datasets=read_datasets(study))
        self.plan.pool = pooled_datasets(study, self.plan.datasets)
        for name in ("download", "audio", "clips", "pool", "split", "pretrained", "features", "system"):
            setattr(self, name, cache(getattr(self, name)))
        self.points, self.attributes = cache(self._points), cache(self._attributes)

    def _points(self, system: str) -> dict[str, Point]:
        points = self.study.points(system)
        self.plan.points |= {name: point for name, point in points.items() if point}
        return points

    def add(
        self,
        rule: str,
        title: str,
        wildcards: dict[str, Any],
        inputs: dict[str, Sequence[Job]],
        params: dict[str, Any],
        code: Any = None,
        instead: dict[str, Any] = {},  # noqa: B006 (never changed)
        without: tuple[str, ...] = (),
    ) -> Job:
        """The fingerprint covers the rule, its script, and all that the job is given.

        Args:
            code: digests of what the script loads by name.
            instead: for params that hold more than what decides the result, the part that does.
            without: code that the script reaches, but that does not decide the result.
        """
        texts, names = ({key: str(value) for key, value in given.items()} for given in (params, wildcards))
        markers = {name: [job.marker for job in jobs] for name, jobs in inputs.items()}
        if "fingerprint" not in names:
            decisive = self.code.of_rule(rule, *without), code, names, markers, texts | instead
            names["fingerprint"] = fingerprint(*decisive)
        marker = MARKERS[rule].format_map(names)
        return self.plan.jobs.setdefault(marker, Job(rule, marker, title, names, markers, texts))

    def download(self, name: str) -> list[Job]:
        corpus = self.plan.datasets[name].corpus
        if not (key := catalogue.download_key(corpus)):
            return []
        names, params = {"corpus": corpus.reader, "fingerprint": key}, {"corpus": corpus.model_dump_json()}
        return [self.add("download_corpus", f"{corpus.reader} download", names, {}, params)]

    def audio(self, name: str) -> Job:
        corpus, contents = self.plan.datasets[name].corpus, self.plan.datasets[name].contents
        # Which clips a download has left is known only from the settings that drop some.
        choosing = {"drop_labels", "merge_labels"} if corpus.drop_labels and not contents else set()
        return self.add(
            "decode_audio",
            f"{name} audio",
            {"dataset": name},
            {"download": self.download(name)},
            {"corpus": corpus.model_dump_json(), "digest": contents.audio if contents else ""},
            code=self._reader_code(name),
            instead={"corpus": _keys(corpus, without=_LABEL_KEYS - choosing)},
            without=(_LISTING_CODE, "emolet.corpora.check"),
        )

    def clips(self, name: str) -> Job:
        corpus, contents = self.plan.datasets[name].corpus, self.plan.datasets[name].contents
        return self.add(
            "prepare_clips",
            f"{name} clips",
            {"dataset": name},
            {"download": self.download(name), "audio": [self.audio(name)]},
            {"corpus": corpus.model_dump_json(), "digest": contents.labels if contents else ""},
            code=self.code.of_names("emolet.corpora.clustering") if corpus.clusters else None,
            instead={"corpus": _keys(corpus)},
            without=(_LISTING_CODE,),
        )

    def _attributes(self, name: str) -> Job | None:
        corpus, contents = self.plan.datasets[name].corpus, self.plan.datasets[name].contents
        if not (contents.attributes if contents else CORPORA[str(corpus.reader)].has_attributes):
            return None
        return self.add(
            "list_attributes",
            f"{name} attributes",
            {"dataset": name},
            {"download": self.download(name)},
            {"corpus": corpus.model_dump_json(), "digest": contents.attributes if contents else ""},
            code=self._reader_code(name),
            instead={"corpus": _keys(corpus)},
            without=(_LISTING_CODE,),
        )

    def pool(self) -> Job:
        names = self.plan.pool
        return self.add(
            "pool_clips",
            f"pool of {', '.join(names)}",
            {"dataset": POOLED},
            {"audio": [self.audio(name) for name in names], "clips": [self.clips(name) for name in names]},
            {"settings": json.dumps({"datasets": names, "classes": self.study.cross_corpus.classes})},
        )

    def manifest(self, name: str, protocol: str) -> Job:
        """The job that lists the clips of a cell: those of its dataset, or of the pool."""
        return self.pool() if len(self.plan.sources(name, protocol)) > 1 else self.clips(name)

    def split(self, name: str, protocol: str, folds: int, seed: int) -> Job:
        rare = self.plan.datasets[name].corpus.rare_labels if name in self.plan.datasets else {}
        return self.add(
            "split_clips",
            self._title(name, protocol, "split", seed),
            {"dataset": name, "protocol": protocol, "seed": seed},
            {"clips": [self.manifest(name, protocol)]},
            {"folds": folds, "rare_labels": json.dumps(rare, sort_keys=True)},
        )

    def pretrained(self, name: str) -> Job:
        """Entries with the same audio share their pieces, and with the same teacher their targets too."""
        settings, device = self.study.pretraining[name], self.study.device
        corpora, teacher = {"corpora": "+".join(settings.datasets)[:100]}, settings.teacher
        pieces = self.add(
            "cut_pieces",
            f"{name} pieces",
            corpora,
            {"audio": [self.audio(dataset) for dataset in settings.datasets]},
            {"settings": settings.pieces().model_dump_json()},
        )
        targets = self.add(
            "cache_targets",
            f"{name} targets",
            corpora,
            {"pieces": [pieces]},
            {"settings": teacher.model_dump_json(), "device": device},
            code=self.code.of_settings(teacher),
        )
        start = self._start(settings)
        card = weights_card(settings, self.plan.datasets, start.required_card() if start else None)
        earlier = [self.pretrained(settings.start)] if settings.start in self.study.pretraining else []
        return self.add(
            "pretrain",
            f"{name} pretraining",
            {"name": name},
            {"pieces": [pieces], "targets": [targets], "weights": earlier},
            {
                "settings": settings.model_dump_json(),
                "card": card.model_dump_json(),
                "start": start.model_dump_json() if start else "null",
                "device": device,
            },
            code=self.code.of_settings(settings),
            instead={"card": "", "start": start and start.digest},  # A corrected credit must not cost a run.
        )

    def _start(self, settings: PretrainingSettings) -> DistilledSettings | None:
        if not (name := settings.start):
            return None
        if name in self.study.pretraining:
            return DistilledSettings.parse({"kind": "distilled"} | self._planned_weights(name))
        weights, allowed = None if name == "lfst_pretrained" else name, import_path(settings.frontend)
        return DistilledSettings.parse({"kind": "distilled", "weights": weights, "import_path": allowed})

    def _planned_weights(self, name: str) -> dict[str, Any]:
        """The path and the card that an entry's weights will have, as keys of the front-end `distilled`."""
        job = self.pretrained(name)
        card = json.loads(job.params["card"])
        planned = {"weights": str(job.result / WEIGHTS_FILE), "card": card, "digest": None}
        return planned | {"import_path": card["frontend"].get("import_path")}

    def with_weights(self, system: System) -> tuple[System, str | None]:
        """The system with the weights that this study pretrains for it, if any, and their name."""
        frontend = system.frontend
        if not isinstance(frontend, DistilledSettings):
            return system, None
        if (name := frontend.weights) not in self.study.pretraining:
            frontend.required_card()
            return system, None
        frontend = DistilledSettings.parse(frontend.model_dump() | self._planned_weights(str(name)))
        return system.model_copy(update={"frontend": frontend}), name

    def features(self, name: str, frontend: str, degradation: Degradation | None, weights: str | None) -> Job:
        """`frontend` is JSON, since settings with options of the user's own cannot be hashed."""
        settings = FRONTENDS[json.loads(frontend)["kind"]].model_validate_json(frontend)
        return self.add(
            "cache_features",
            f"{name} {settings.kind} features",
            {"dataset": name, "frontend": settings.kind},
            {"audio": [self.audio(name)], "weights": [self.pretrained(weights)] if weights else []},
            {"frontend": frontend, "degradation": degradation.model_dump_json() if degradation else "null"},
            code=self.code.of_settings(settings),
        )

    def generated(self, split: Job, features: list[Job], system: System) -> Job:
        name, protocol, seed = (split.wildcards[key] for key in ("dataset", "protocol", "seed"))
        frontend, params = features[0].wildcards["frontend"], features[0].params
        return self.add(
            "generate_examples",
            self._title(name, protocol, "GAN", seed),
            {"dataset": name, "protocol": protocol, "frontend": frontend, "seed": seed},
            {"clips": [self.manifest(name, protocol)], "split": [split], "features": features},
            {"settings": system.gan.model_dump_json(), **params, "device": self.study.device},
            code=self.code.of_settings(system.gan),
        )

    def system(self, name: str, system_name: str) -> tuple[System, str, str, list[Job]]:
        """What all cells of a system share: its settings, also as JSON, their digest, and its cache."""
        corpus = self.plan.datasets[name].corpus
        point = self.plan.points.get(system_name)
        if catalogue.is_synthetic(corpus):
            system = self.study.system(swept_system(system_name), "demo", point=point)
        else:
            system = self.study.system(swept_system(system_name), "cpu", corpus.speech is not False, point)
        system, weights = self.with_weights(system)
        contents = self.plan.datasets[name].contents
        if (
            system.needs_speakers
            and contents
            and contents.clips
            and not (contents.groups or contents.problems)
        ):
            raise InputError(
                f"the system {system_name} centres each speaker's clips, and the dataset {name} names no "
                "speakers. Add a `speaker` column, or choose a system without `adapt` and `centring`"
            )
        # The GAN's settings count through the generated examples, if there are any.
        digest = fingerprint(system.model_dump(mode="json", exclude={"gan"}), self.code.of_settings(system))
        features = []
        if system.cached:
            cached = json.dumps(system.cached.model_dump(mode="json"), sort_keys=True)
            features.append(self.features(name, cached, system.training.degradation, weights))
        return system, system.model_dump_json(), digest, features

    def cell(self, name: str, protocol: str, folds: int, system_name: str, seed: int) -> Job:
        sources = self.plan.sources(name, protocol)
        system, settings, digest, _ = self.system(sources[0], system_name)
        features = [job for source in sources for job in self.system(source, system_name)[-1]]
        split = self.split(name, protocol, folds, seed)
        has_gan = features and system.gan.method != "none"
        origin = {"dataset": name, "synthetic": self.is_synthetic(name), "protocol": protocol, "folds": folds}
        if protocol != FINAL and has_heard(system.frontend, self.plan.datasets[name]):
            require_allowed(system.frontend, f"{system_name} heard {name}")
            origin["heard_in_pretraining"] = True
        if len(sources) > 1:
            corpora = {one: self.plan.datasets[one].corpus for one in self.plan.trained_on(name, protocol)}
            origin["trained_on"] = [
                {"dataset": one, "reader": corpus.reader, "simulated": catalogue.is_simulated(corpus)}
                for one, corpus in corpora.items()
            ]
        return self.add(
            "train_cell",
            self._title(name, protocol, system_name, seed),
            {"dataset": name, "protocol": protocol, "system": system_name, "seed": seed},
            {
                "audio": [self.audio(source) for source in sources],
                "clips": [self.manifest(name, protocol)],
                "split": [split],
                "features": features,
                "generated": [self.generated(split, features, system)] if has_gan else [],
            },
            {
                "settings": settings,
                "device": self.study.device,
                "origin": json.dumps(origin | {"system": system_name}),
            },
            instead={"settings": digest},
        )

    def measures(self, measure: str, cells: list[Job], folds: int) -> list[Job]:
        name, protocol, system_name = (cells[0].wildcards[key] for key in ("dataset", "protocol", "system"))
        settings, system = self.study.measure(measure), self.system(name, system_name)[0]
        if not settings.applies(system):
            return []
        others = [other for other in settings.other_datasets() if other not in (name, *self.study.without)]
        others = [other for other in others if not has_heard(system.frontend, self.plan.datasets[other])]
        if protocol == CROSS_CORPUS:
            heard = [self.plan.datasets[one] for one in self.plan.trained_on(name, protocol)]
            new = (other for other in others if other not in self.plan.pool)
            others = [other for other in new if not any(map(self.plan.datasets[other].same_corpus, heard))]
        own = {key: [self.plan.jobs[marker] for marker in given] for key, given in cells[0].inputs.items()}
        params = {
            "settings": settings.model_dump_json(),
            "allow": " ".join(system.import_paths),
            "device": "cpu" if self.study.device == "cpu" else "auto",
        }
        code = self.code.of_settings(settings)
        return [
            self.add(
                "measure_cell",
                f"{cell.title}, {measure}",
                {key: value for key, value in cell.wildcards.items() if key != "fingerprint"}
                | {"cell": cell.wildcards["fingerprint"], "measure": measure},
                {
                    "cell": [cell],
                    "audio": [*own["audio"], *map(self.audio, others)],
                    "clips": [*own["clips"], *map(self.clips, others)],
                    "split": [self.plan.jobs[cell.inputs["split"][0]]],
                    "features": own["features"],
                },
                params,
                code,
            )
            for cell in cells[: 1 if settings.cells == "first" else folds]
        ]

    def is_synthetic(self, name: str) -> bool:
        return any(catalogue.is_synthetic(self.plan.datasets[one].corpus) for one in self.plan.sources(name))

    def _reader_code(self, name: str) -> str | None:
        """A local corpus counts by what its reader has listed. For a download, only the code can tell."""
        corpus, contents = self.plan.datasets[name].corpus, self.plan.datasets[name].contents
        if contents and not contents.has_arrays:
            return None
        return self.code.of_names(f"{reader_module(corpus)}.read", *([] if contents else [_LISTING_CODE]))

    def _title(self, name: str, protocol: str, what: str, seed: int | str) -> str:
        synthetic = " (synthetic)" if self.is_synthetic(name) else ""
        return f"{name}{synthetic} {protocol} {what} seed {seed}"


def _keys(corpus: CorpusSettings, without: Iterable[str] = ()) -> dict[str, Any]:
    return corpus.model_dump(mode="json", exclude={*_PLACE_KEYS, *_SPLIT_KEYS, *without})
