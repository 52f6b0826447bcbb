"""Models that classify a front-end's features. They know nothing of files or of the workflow."""
