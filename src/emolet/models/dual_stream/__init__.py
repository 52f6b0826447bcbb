"""The dual-stream transformer, and the baselines of its paper."""
