"""Speech Commands (Warden): 105,829 short clips of 35 words in v0.02, and 64,721 of 30 words in v0.01.

Files are `<word>/<speaker>_nohash_<take>.wav`, which leaves out `_background_noise_`. Two lists name the
clips for validation and test. A copy may be of either version.
"""

from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import LARGE_CORPUS_DEFAULTS, Corpus
from emolet.corpora.files import file_named, files_by_name, read_list
from emolet.corpora.recording import Listing, Recording
from emolet.errors import InputError

LISTS = {"validation": "validation_list.txt", "test": "testing_list.txt"}
NEW_IN_SECOND_VERSION = {"backward", "follow", "forward", "learn", "visual"}
FIRST_VERSION_CLIPS = 64_721
CLIPS = 105_829

CORPUS = Corpus(
    title="Speech Commands v0.02",
    language="English",
    credit="Warden, 2017",
    licence="CC BY 4.0",
    clips=CLIPS,
    seconds=CLIPS,  # a clip lasts a second, or a little less
    speakers=2618,
    defaults={
        "url": "https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.02.tar.gz",
        "checksum": "sha256:af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
        **LARGE_CORPUS_DEFAULTS,
    },
    public=True,
)


def read(settings: CorpusSettings, root: Path) -> Listing:
    """List the copy under `root`, whose words tell its version."""
    files = files_by_name(root, r"\w+_nohash_\d+", nested=True)
    if not files:
        raise InputError(f"{root} holds no audio file that is named like yes/0a7c2a8d_nohash_0.wav")
    parts = {clip: part for part, name in LISTS.items() for clip in _listed(file_named(root, name))}
    listing = Listing()
    for clip, file in files.items():
        word, _, stem = clip.partition("/")
        speaker = stem.partition("_nohash_")[0]
        listing.recordings.append(Recording(file, word, speaker, part=parts.get(clip, "train")))
    words = {recording.label for recording in listing.recordings}
    listing.expected = CLIPS if words & NEW_IN_SECOND_VERSION else FIRST_VERSION_CLIPS
    return listing


def _listed(path: Path) -> list[str]:
    """Each line as `word/stem`. One that is misread would move a test clip into training, so none may be."""
    clips = []
    for place, (name,) in read_list(path, None, 1):
        if name.count("/") != 1 or "_nohash_" not in name or not name.endswith(".wav"):
            raise InputError(f"{place}: {name[:80]!r} is not a clip such as yes/0a7c2a8d_nohash_0.wav")
        clips.append(name.removesuffix(".wav"))
    return clips
