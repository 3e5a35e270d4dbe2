"""The property that every parser has on any bytes."""

import contextlib

from autorig.errors import InputError


@contextlib.contextmanager
def result_or_refusal():
    """The block ends well, or with our own error, in one or two lines."""
    message = None
    try:
        yield
    except InputError as error:
        message = str(error)
    assert message is None or 0 <= message.count("\n") <= 1 < len(message), message
