"""From a corpus on disk or on the web to checked clips and their splits. Nothing here imports torch."""

ATTRIBUTES_FILE = "attributes.parquet"
AUDIO_FILE = "audio.f32"
CLIPS_FILE = "clips.json"
CHECK_FILE = "check.txt"
MANIFEST_FILE = "manifest.parquet"
SPLIT_FILE = "split.parquet"
