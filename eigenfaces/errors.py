"""The error that a user can mend."""


class InputError(ValueError):
    """An input cannot be used. The message names it, the cause and what to do."""
