"""The conventions of Live Link Face, in its CSV files and its packets."""

from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.shapes import ARKIT_SHAPES

_EYES = [name for side in SIDES for name in ARKIT_SHAPES if name.startswith("eye") and name.endswith(side.suffix)]
SHAPE_ORDER = (*_EYES, *ARKIT_SHAPES[len(_EYES) :])
# The app names the slide of the mouth and of the jaw from the other side.
MIRRORED = {
    f"{part}{one}": f"{part}{other}"
    for part in ("mouth", "jaw")
    for one, other in (("Left", "Right"), ("Right", "Left"))
}
# The nine angles in order, in radians: the FAP of each and its sign. An eye's roll has no FAP.
ANGLES = {
    "HeadYaw": (FapNumber.HEAD_YAW, -1),
    "HeadPitch": (FapNumber.HEAD_PITCH, -1),
    "HeadRoll": (FapNumber.HEAD_ROLL, 1),
    **{
        f"{side.suffix}Eye{name}": turn
        for side in SIDES
        for name, turn in (("Yaw", (side.yaw_fap, -1)), ("Pitch", (side.pitch_fap, 1)), ("Roll", (0, 0)))
    },
}
