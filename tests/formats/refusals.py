"""The property that every parser has on any bytes."""

import contextlib

from autorig.errors import InputError


def assert_short(error, folder=""):
    message = str(error)
    assert message.startswith(str(folder)) and len(message) > 1
    assert len(message.splitlines()) <= 2 and message.count("\n") <= 1, message


@contextlib.contextmanager
def result_or_refusal():
    """The block ends well, or with our own error, in one or two lines."""
    try:
        yield
    except InputError as error:
        assert_short(error)
