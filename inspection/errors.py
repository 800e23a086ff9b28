"""Failures that a user can put right. Their messages are shown as they are."""


class InputError(Exception):
    """A file, folder or option cannot be used. The message names it and the cause."""
