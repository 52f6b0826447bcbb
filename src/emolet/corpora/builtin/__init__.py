"""The built-in corpora. Each is one module here, with `CORPUS` and `read`, and one line in `_MODULES`.

`CORPUS` is plain data. `read` must not use it, so that a corrected credit changes no fingerprint.
The Snakefile imports all these modules, so they import numpy and the like only inside functions.
"""

from collections.abc import Container, Iterable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

_MODULES = (
    "demo",
    "emodb",
    "ravdess",
    "iemocap",
    "cremad",
    "banglaser",
    "fsdd",
    "audiomnist",
    "speech_commands",
    "speech_commands_v1",
    "fsdkaggle2018",
    "birdvox",
    "docc10",
    "librispeech",
    "tedlium",
    "css10",
)

HOUR = 3600
# Nobody has heard every clip of a large corpus, and its users cannot mend the few bad ones.
LARGE_CORPUS_DEFAULTS = {"max_unusable": 0.01}


class Corpus(NamedTuple):
    """What is known of a corpus without its audio.

    Sizes are those of the whole corpus, or of its download, before any trimming; None is unknown. A local
    copy may hold less. Hours are as the corpus's authors, or the EmoBox benchmark, round them.
    """

    title: str
    language: str | None  # None where nobody speaks
    credit: str
    licence: str
    clips: int | None = None
    seconds: float | None = None
    classes: tuple[str, ...] = ()  # of a download, so that a study can be checked before it is fetched
    speakers: int | None = None
    groups: int | None = None  # that the `speaker` protocol keeps apart, where these are not single speakers
    genders: Mapping[str, str] = {}  # `female` or `male`, by speaker
    has_attributes: bool = False  # whether its reader finds any in the download
    speaker_folds: int | None = None  # customary in the `speaker` protocol: published, or one for each group
    defaults: Mapping[str, Any] = {}  # of `CorpusSettings`, with the download's `url` and `checksum`
    homepage: str | None = None  # where to get a corpus that has no `url`
    public: bool = False  # whether its licence lets `publish` pass on its names and results
    names_digest: str | None = None  # by which `store.privacy` recognises a local copy
    audio_digest: str | None = None


def by_gender(speakers: Iterable[int], female: Container[int], digits: int = 2) -> dict[str, str]:
    """`Corpus.genders` for numbered speakers, of whom all others are male."""
    return {f"{number:0{digits}}": "female" if number in female else "male" for number in speakers}


# By the name of the dataset, which is also that of its reader. Published tables follow this order.
CORPORA: dict[str, Corpus] = {name: import_module(f"{__name__}.{name}").CORPUS for name in _MODULES}
