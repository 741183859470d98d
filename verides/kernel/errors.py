"""The errors that verides raises on purpose."""


class VeridesError(Exception):
    """The base of every error whose message is written for the user."""


class ModelError(VeridesError, ValueError):
    """A model, or a request to run it, that cannot be accepted."""


class LimitError(ModelError):
    """A run outgrew what it was given: the clock's range, or a given sequence.

    The model broke no contract, so this is never reported as a violation.
    """


def message_of(error: BaseException) -> str:
    """With the name of its class, unless it was written for the user."""
    return str(error) if isinstance(error, VeridesError) else f"{type(error).__name__}: {error}"
