"""The formats of cells and model files, and their migrations."""
