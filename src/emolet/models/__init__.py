"""Models that classify a front-end's maps. They know nothing of files or of the workflow."""
