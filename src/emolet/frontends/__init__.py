"""Time-frequency front-ends. They know nothing of files or of the workflow.

Shapes: B clips, N samples, C channels, F bands, O orders (kernels of one band), T frames.
"""
