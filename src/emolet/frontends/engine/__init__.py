"""The filter-bank engine, which computes the bands of every front-end with learned kernels."""
