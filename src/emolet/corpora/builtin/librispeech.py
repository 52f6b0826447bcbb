"""LibriSpeech (Panayotov et al., 2015): English audiobooks, with no labels. A copy may hold any subsets.

Files are `<subset>/<speaker>/<chapter>/<speaker>-<chapter>-<number>.flac`, and a subset's name, such as
`dev-clean`, begins with its set in the official split. `SPEAKERS.TXT`, beside the subsets, gives genders.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import HOUR, LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import list_by_name, read_list
from emolet.corpora.recording import SET_NAMES, Listing, Recording

_GENDERS = {"F": "female", "M": "male"}

CORPUS = Corpus(
    title="LibriSpeech",
    language="English",
    credit="Panayotov et al., 2015",
    licence="CC BY 4.0",
    clips=33_862,
    seconds=111.4 * HOUR,
    speakers=331,
    has_attributes=True,
    defaults={
        "url": [
            f"https://www.openslr.org/resources/12/{subset}.tar.gz"
            for subset in ("train-clean-100", "dev-clean", "test-clean")
        ],
        "checksum": [
            "sha256:d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
            "sha256:76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
            "sha256:39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        ],
        "clusters": 10,  # as in the dual-stream paper
        "max_clips": 100_000,  # near the size in its Table 5
        **LARGE_CORPUS_DEFAULTS,
    },
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    listing = list_by_name(root, r"\d+-\d+-\d+", _describe, example="84-121123-0000.flac", expected=None)
    lists = (folder / "SPEAKERS.TXT" for folder in listing.recordings[0].file.parents[:4])
    if speakers := next(filter(Path.is_file, lists), None):
        sexes = dict(cells for _, cells in read_list(speakers, "|", 2, comment=";"))
        for recording in listing.recordings:
            recording.attributes = {"gender": _GENDERS.get(sexes.get(recording.speaker, ""), "")}
    return listing


def _describe(file: Path) -> Recording:
    subset = file.parts[-4] if len(file.parts) >= 4 else ""
    part = SET_NAMES.get(subset.partition("-")[0], "train")
    return Recording(file, speaker=file.name.partition("-")[0], part=part)
