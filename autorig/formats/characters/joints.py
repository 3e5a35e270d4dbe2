"""Tells a humanoid's joints by their names, as Mixamo, Unreal, Biped, Rigify and VRoid spell them."""

import re
from collections.abc import Sequence

_CENTRAL = {
    "hips": "hips?|pelvis",
    "spine": "spine0*1?|abdomen",
    "chest": "chest|spine0*[12]",
    "neck": "neck0*1?",
    "head": "head",
    "jaw": "m?jaw(bone|root)?",
}
_PAIRED = {
    "Eye": "eye(ball)?",
    "Shoulder": "shoulder|clavicle|collar",
    "UpperArm": "(up|upper)?arm",
    "LowerArm": "(fore|lower)arm|elbow",
    "Hand": "hand|wrist",
    "UpperLeg": "(up|upper)leg|thigh",
    "LowerLeg": "(lower)?leg|calf|shin|knee",
    "Foot": "foot|ankle",
    "Toes": "toes?(base|0)?|ball",
}
_FINGERS = ("thumb", "index", "middle", "ring", "(little|pinky)")
_SEGMENTS = (("Metacarpal", "Proximal", "Distal"), *[("Proximal", "Intermediate", "Distal")] * 4)
_PREFIX = re.compile(r"(?i)^(.*[:|]|mixamorig\d*|bip\d+|j_(bip|adj)_(c_)?|cc_base|def-)")
_SIDE = re.compile(r"(?i)^(left|right)|(left|right)$|^([lr])(?=[\W_]|(?-i:[A-Z]))|(?<=[\W_])([lr])$")


def _limbs(side: str) -> dict[str, tuple[str, str]]:
    """The pattern and the parent of each bone of one side."""
    owners = ("head", "chest", "Shoulder", "UpperArm", "LowerArm", "hips", "UpperLeg", "LowerLeg", "Foot")
    found = {
        side + name: (pattern, owner if owner.islower() else side + owner)
        for (name, pattern), owner in zip(_PAIRED.items(), owners, strict=True)
    }
    for number, (finger, segments) in enumerate(zip(_FINGERS, _SEGMENTS, strict=True)):
        owner = f"{side}Hand"
        for place, segment in enumerate(segments, 1):
            name = side + finger.strip("(").partition("|")[0].title() + segment
            found[name] = (f"(hand|f)?{finger}0?{place}|finger{number}{place - 1 or ''}", owner)
            owner = name
    return found


# By VRM's names, parents first: how each bone may be called, and its parent.
HUMANOID: dict[str, tuple[str, str | None]] = {
    **{name: (_CENTRAL[name], owner) for name, owner in zip(_CENTRAL, (None, *_CENTRAL), strict=False)},
    **_limbs("left"),
    **_limbs("right"),
}


def humanoid_joints(names: Sequence[str]) -> dict[str, int]:
    """For each bone that is among the names, the first joint that has not been taken for another."""
    plain = []
    for name in names:
        rest = _PREFIX.sub("", name).strip(" _.")
        side = _SIDE.search(rest)
        words = re.sub(r"[\W_]+", "", _SIDE.sub("", rest, 1) if side else rest).lower()
        plain.append(({"l": "left", "r": "right"}[side[0][0].lower()] if side else "", words))
    found: dict[str, int] = {}
    for bone, (pattern, _) in HUMANOID.items():
        wanted = next((each for each in ("left", "right") if bone.startswith(each)), "")
        fitting = (index for index, (on, words) in enumerate(plain) if on == wanted and re.fullmatch(pattern, words))
        if (index := next((index for index in fitting if index not in found.values()), None)) is not None:
            found[bone] = index
    return found
