"""One training loop for all systems, and the cell that it produces."""
