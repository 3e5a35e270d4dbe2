"""Keeps what a rig holds from being changed, since its prepared poser and its copies share it."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn

import numpy as np


class FrozenDict(dict[Any, Any]):
    """Unlike a MappingProxyType, it can be pickled, copied and written as JSON."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a rig is read-only. Change a copy, such as dict(rig.fapu).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def freeze_arrays(value: object) -> None:
    """Make every array read-only that is in these records, mappings and tuples."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif is_dataclass(value):
        freeze_arrays(tuple(getattr(value, each.name) for each in fields(value)))
    elif isinstance(value, Mapping | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            freeze_arrays(each)
