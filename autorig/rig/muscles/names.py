"""What the muscles are called, and which of them a name sets."""

import difflib
import re
from collections.abc import Mapping

from autorig.errors import InputError
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.numbers import finite_number
from autorig.rig.muscles.table import MUSCLES, PAIRS, Muscle


def sided_names(muscle: Muscle) -> tuple[str, ...]:
    """Its names on a head: the left and then the right, or one on the midline."""
    return tuple(f"{side.name}_{muscle.name}" for side in SIDES) if muscle.paired else (muscle.name,)


MUSCLE_NAMES = tuple(name for muscle in MUSCLES for name in sided_names(muscle))
PAIR_NAMES = tuple(PAIRS)


def _controls() -> dict[str, dict[str, float]]:
    """Every name that a user may give, with the share of each of MUSCLE_NAMES that it sets."""
    names = {muscle.name: sided_names(muscle) for muscle in MUSCLES}
    controls: dict[str, dict[str, float]] = {}
    for control, shares in {**{name: {name: 1.0} for name in names}, **PAIRS}.items():
        controls[control] = {name: share for muscle, share in shares.items() for name in names[muscle]}
        if any(len(names[muscle]) == 2 for muscle in shares):
            for side, end in zip(SIDES, (0, -1), strict=True):  # each side has half of a muscle on the midline
                controls[f"{side.name}_{control}"] = {
                    names[muscle][end]: share * len(names[muscle]) / 2 for muscle, share in shares.items()
                }
    return controls


_CONTROLS = _controls()


def muscle_levels(activations: Mapping[str, float]) -> dict[str, float]:
    """The activation, above 0 and up to 1, of each of MUSCLE_NAMES that these names set. Their values add."""
    levels = dict.fromkeys(MUSCLE_NAMES, 0.0)
    for key, value in activations.items():
        name = re.sub(r"[\s-]+", "_", str(key).strip().lower())
        if name not in _CONTROLS:
            sideless = name.partition("_")[2]
            near = [sideless] if sideless in _CONTROLS else difflib.get_close_matches(name[:60], _CONTROLS, 1)
            remedy = f"Did you mean {near[0]}?" if near else "Give a name such as smile or left_zygomaticus_major."
            raise InputError(f"{str(key)[:60]!r} is not a muscle. {remedy}")
        level = finite_number(f"muscle {name}", value, "Give a number from 0 to 1.")
        for muscle, share in _CONTROLS[name].items():
            levels[muscle] += share * min(max(level, -1), 1)
    return {name: min(level, 1) for name, level in levels.items() if level > 0}
