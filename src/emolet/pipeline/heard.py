"""What pretrained weights have heard, as far as a study can tell before any audio is decoded."""

import json

from emolet.config.builtin.distilled import DistilledSettings, HeardCorpus, StudentSettings, WeightsCard
from emolet.config.kinds import FrontendSettings
from emolet.config.pretraining import PretrainingSettings
from emolet.corpora.builtin import CORPORA
from emolet.errors import InputError
from emolet.pipeline.datasets import Dataset


def weights_card(
    settings: PretrainingSettings, datasets: dict[str, Dataset], start: WeightsCard | None = None
) -> WeightsCard:
    """Weights that continue from `start` have its network, and have heard all that it has."""
    student = {key: getattr(settings, key) for key in StudentSettings.model_fields}
    for key, value in student.items():
        if start and getattr(start, key) != value:
            raise InputError(
                f"pretraining: to start from {settings.start}, set `{key}` as it is there: "
                + json.dumps(start.model_dump(mode="json")[key])
            )
    heard = list(start.heard) if start else []
    for dataset in map(datasets.__getitem__, settings.datasets):
        reader, audio = str(dataset.corpus.reader), dataset.contents.audio if dataset.contents else ""
        facts = CORPORA.get(reader)
        credit, licence = (f"{facts.title}: {facts.credit}", facts.licence) if facts else ("", "")
        heard.append(
            HeardCorpus(dataset=dataset.name, reader=reader, audio=audio, credit=credit, licence=licence)
        )
    return WeightsCard(**student, teacher=settings.teacher.encoder, heard=tuple(dict.fromkeys(heard)))


def has_heard(frontend: FrontendSettings, dataset: Dataset) -> bool:
    """Whether the weights heard this corpus, or another part of it. A cell also compares single clips."""
    if not isinstance(frontend, DistilledSettings):
        return False
    return any(
        (one.reader in CORPORA and one.reader == dataset.corpus.reader)
        or (dataset.contents is not None and one.audio == dataset.contents.audio)
        for one in frontend.required_card().heard
    )
