"""The datagrams of face trackers: Live Link Face, VMC and iFacialMocap."""

import math
import re
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from autorig.motion import livelink
from autorig.mpeg4.faps import FAPS, HEAD_TURNS, RADIANS_A_VALUE
from autorig.mpeg4.shapes import ARKIT_SHAPES

Values = dict[str, float]  # shapes' weights, and the head's turns as FAP values, by name
Reader = Callable[[bytes], Values | None]  # None for a datagram that holds no face
GREETING, PHONE_PORT = b"iFacialMocap_sahuasouryya9218sauhuiayeta91555dy3719", 49983
TURNS = tuple(FAPS[number].name for number in HEAD_TURNS)  # pitch, yaw and roll

_VERSION, _COUNT = 6, 61  # of Live Link
_SHAPES = {name.lower(): name for name in ARKIT_SHAPES}
# VRM 0's names, which every VMC program knows.
_PRESETS = {
    **{"A": "viseme_aa", "I": "viseme_I", "U": "viseme_U", "E": "viseme_E", "O": "viseme_O"},
    **{"Blink_L": "eyeBlinkLeft", "Blink_R": "eyeBlinkRight"},
    **{"Joy": "expression_joy", "Angry": "expression_anger", "Sorrow": "expression_sadness"},
}
_VMC_NAMES = _SHAPES | {name.lower(): shape for name, shape in _PRESETS.items()} | {"blink": "blink"}
_VALUE, _APPLY, _BONE = "/VMC/Ext/Blend/Val", "/VMC/Ext/Blend/Apply", "/VMC/Ext/Bone/Pos"


def read_live_link(data: bytes) -> Values | None:
    """The eyes' angles only repeat the eyeLook shapes."""
    with suppress(struct.error):
        place = 1
        for _ in range(2):  # the device and the subject
            place += 4 + struct.unpack_from(">I", data, place)[0]
        count, *numbers = struct.unpack_from(f">16xB{_COUNT}f", data, place)
        if (data[0], count) == (_VERSION, _COUNT):
            shapes = {
                livelink.MIRRORED.get(name, name): each
                for name, each in zip(livelink.SHAPE_ORDER, numbers, strict=False)
            }
            angles = zip(livelink.ANGLES.values(), numbers[len(shapes) : len(shapes) + 3], strict=False)
            return shapes | {FAPS[number].name: sign * angle / RADIANS_A_VALUE for (number, sign), angle in angles}
    return None


def read_ifacialmocap(data: bytes) -> Values | None:
    text, values = data.decode("ascii", "replace"), {}
    for name, side, number in re.findall(
        r"(?:^|\|)([A-Za-z]{1,30})(?:_([LR]))?[-&](-?\d{1,3}(?:\.\d{1,9})?)(?=\|)", text
    ):
        if shape := _SHAPES.get(name.lower() + {"L": "left", "R": "right", "": ""}[side]):
            values[shape] = float(number) / 100
    if values and (head := re.search(r"=head#([^|]*)", text)):
        with suppress(ValueError):
            values |= {
                name: math.radians(float(each)) / RADIANS_A_VALUE
                for name, each in zip(TURNS, head[1].split(","), strict=False)
            }
    return values or None


def vmc_reader() -> Reader:
    """It keeps values until they are applied."""
    sent: Values = {}

    def read(data: bytes) -> Values | None:
        applied = None
        with suppress(Exception):  # python-osc raises errors of many types for junk
            for message in (each.message for each in OscPacket(data).messages):
                match [message.address, *message.params]:
                    case [address, str(name), float(weight), *_] if address == _VALUE and name.lower() in _VMC_NAMES:
                        sent[name.lower()] = weight
                    case [address, "Head", _, _, _, float(x), float(y), float(z), float(w), *_] if address == _BONE:
                        roll, pitch, yaw = Rotation.from_quat((x, -y, -z, w)).as_euler("zxy") / RADIANS_A_VALUE
                        sent.update(zip(TURNS, map(float, (pitch, yaw, roll)), strict=True))
                    case [address, *_] if address == _APPLY:
                        applied = _by_our_names(sent)
        return applied

    return read


def _by_our_names(sent: Values) -> Values:
    values = {name: sent[name] for name in TURNS if name in sent}
    for name, weight in sent.items():
        for shape in ("eyeBlinkLeft", "eyeBlinkRight") if name == "blink" else filter(None, [_VMC_NAMES.get(name)]):
            values[shape] = max(values.get(shape, 0), weight)
    return values


def vmc_packet(shapes: Mapping[str, float], faps: Mapping[str, float]) -> bytes:
    """With the Perfect Sync names and VRM 0's, and the head's turn."""
    pitch, yaw, roll = (faps.get(name, 0) * RADIANS_A_VALUE for name in TURNS)
    x, y, z, w = Rotation.from_euler("zxy", (roll, pitch, yaw)).as_quat().tolist()
    bundle, names = (
        OscBundleBuilder(IMMEDIATELY),
        {name[0].upper() + name[1:]: name for name in ARKIT_SHAPES} | _PRESETS,
    )
    messages = [build_msg("/VMC/Ext/OK", [1]), build_msg(_BONE, ["Head", 0.0, 0.0, 0.0, x, -y, -z, w])]
    messages += [build_msg(_VALUE, [name, float(shapes.get(shape, 0))]) for name, shape in names.items()]
    for message in (*messages, build_msg(_APPLY, [])):
        bundle.add_content(message)
    return bundle.build().dgram
