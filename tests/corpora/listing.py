"""What a reader finds in a folder, as tuples to compare."""

from emolet.corpora.listing import list_recordings


def listed(settings, *keys):
    recordings = list_recordings(settings, settings.path).recordings
    return [tuple(getattr(recording, key) for key in ("clip_id", *keys)) for recording in recordings]
