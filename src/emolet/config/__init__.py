"""Typed settings. Nothing here imports torch or pandas, so that the Snakefile starts quickly."""
