"""A corpus with one folder a class. It names no speakers; a table of labels can."""

import re
from pathlib import Path

from emolet.config.corpus import CorpusSettings
from emolet.corpora.files import AUDIO_SUFFIXES, visible_files
from emolet.corpora.labels import fold
from emolet.corpora.recording import PARTS, Listing, Recording
from emolet.errors import InputError

# Listed although they cannot be decoded, so that they are reported as errors and not passed over.
_OTHER_AUDIO = (".m4a", ".aac", ".mp4", ".wma", ".amr", ".webm", ".3gp")


def read(settings: CorpusSettings, root: Path) -> Listing:
    listing = Listing()
    for file in visible_files(root):
        label, *below = file.relative_to(root).parts
        is_audio = file.suffix.lower() in (*AUDIO_SUFFIXES, *_OTHER_AUDIO)
        if re.search("[\\ud800-\\udfff]", str(file)):  # bytes that Python could not decode
            listing.errors.append(f"{str(file)!a} has a name that is not valid text; rename it")
        elif is_audio and below:
            listing.recordings.append(Recording(file, label))
        elif is_audio and settings.clusters:
            listing.recordings.append(Recording(file))
        elif is_audio:
            listing.errors.append(f"{file} has no label: it is in no class's folder")
        elif below:
            listing.warnings.append(f"{file} is left out: it is not named as audio")

    labels = {fold(recording.label) for recording in listing.recordings}
    if not labels:
        raise InputError(f"{root} has no subfolders with audio files; each class needs one, such as angry/")
    if labels <= PARTS.keys() and not settings.clusters:
        raise InputError(
            f"the folders in {root} are parts of a split, not classes; "
            "list the files in a table with the columns file, label and split"
        )
    return listing
