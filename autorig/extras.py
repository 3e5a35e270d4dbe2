"""Optional parts of the product."""

import importlib
from types import ModuleType

from autorig.errors import AutorigError, InputError


class MissingExtraError(InputError):
    """An input of a kind that only an extra can read."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that an extra brings, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AutorigError(
            f'this needs the `{extra}` extra ({error}). In autorig\'s folder, run: pip install ".[{extra}]"'
        ) from error
