"""What else a corpus says of each clip, such as its speaker's gender. No cell reads it, so none reruns."""

from pathlib import Path

import pandas as pd

from emolet.atomic import atomic_path
from emolet.config.corpus import CorpusSettings
from emolet.corpora import ATTRIBUTES_FILE
from emolet.corpora.listing import list_recordings, local_root


def write_attributes(settings: CorpusSettings, downloaded: Path | None, folder: Path) -> None:
    """Write a row for each clip: its `clip_id`, and each attribute as the text that was typed."""
    root = local_root(settings) or downloaded
    assert root is not None
    clips = list_recordings(settings, root).recordings
    rows = pd.DataFrame([clip.attributes for clip in clips], dtype=str).fillna("")
    rows = rows.rename(columns={"clip_id": "clip_id (table)"})
    rows.insert(0, "clip_id", [clip.clip_id for clip in clips])
    with atomic_path(folder / ATTRIBUTES_FILE) as partial:
        rows.to_parquet(partial, index=False)
