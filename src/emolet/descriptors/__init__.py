"""The hand-made descriptors of the dual-stream paper (its equations 1 to 16), without torch.

`tracks` measures a clip frame by frame, and `summary` sums the frames up over time segments.
Shapes: T frames, K bins of the spectrum, S segments.
"""
