"""The one error that users see without a traceback."""


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the file, row or key, and the remedy."""
