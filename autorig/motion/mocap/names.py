"""What markers' names suggest. They are only hints: geometry has the last word."""

import re
from dataclasses import dataclass

from autorig.errors import InputError
from autorig.mpeg4.points import POINTS, find_point

# The first that fits a name is its region.
_REGIONS = {
    "brow": "brow",
    "nose": "nose|nostril|nasal",
    "cheek": "cheek",
    "mouth": "lip|mouth|cupid",
    "jaw": "chin|jaw",
    "eye": "eye|lid|pupil",
    "skull": "head|hair|temple|ear|crown",
}


@dataclass(frozen=True)
class Hint:
    point: str | None = None  # the id of the feature point that the name spells
    region: str | None = None
    side: int = 0  # 1 for the face's left, -1 for its right, 0 for unknown


def hint_of(name: str) -> Hint:
    """Understands `FP2_1`, `left_brow_inner`, `Actor:LBrow2`, `Leyebrow` and `Mouth_UpR1`."""
    name, point = name.rpartition(":")[2][:80], None
    try:
        point = find_point(name)
        name = POINTS[point].name
    except InputError:
        pass
    region = next((region for region, words in _REGIONS.items() if re.search(words, name.lower())), None)
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    rest = f"({'|'.join(_REGIONS.values())}).*"
    left, right = (
        any(re.fullmatch(f"{side}.*|{side[0]}({rest})?", word.lower()) for word in words) for side in ("left", "right")
    )
    return Hint(point, region, left - right)
