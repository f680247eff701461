"""The errors that a user is meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and, if there is one, the remedy."""


class Cancelled(Exception):
    """The work was called off before it finished."""
