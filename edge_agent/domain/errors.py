"""Failures that the user can act on."""


class InputError(Exception):
    """Bad input. The message is one line that names the file or setting, and the cause."""


class NotFound(InputError):
    """What was asked for does not exist, or no longer does."""
