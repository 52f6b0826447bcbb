"""From a corpus on disk or on the web to checked clips and their splits. Nothing here imports torch."""
