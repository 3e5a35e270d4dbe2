"""What the sliders say, and the face that they make."""

from dataclasses import dataclass, field

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import Clip, Frame
from autorig.motion.lips import completed
from autorig.rig.record import Rig
from autorig.rig.tints import tint_of
from autorig_gui.play.controls import Control

_OPEN_JAW, _THRUST_JAW, _PUSH_LOWER_LIP = 3, 14, 16


@dataclass
class Sliders:
    """Values belong to no rig, so they outlast a refit."""

    values: dict[Control, float] = field(default_factory=dict)  # those that are not 0
    lips_follow_jaw: bool = True

    def set(self, control: Control, value: float) -> None:
        self.values[control] = min(max(value, control.low), control.high)
        if not self.values[control]:
            del self.values[control]

    def show_alone(self, control: Control) -> None:
        """Put it at full strength in place of the others of its group, or take it off if it is there already."""
        value = 0 if self.values.get(control) == control.high else control.high
        self.values = {other: kept for other, kept in self.values.items() if other.group != control.group}
        self.set(control, value)

    def tint(self, rig: Rig, frame: Frame | None = None) -> Floats | None:
        """(V, 3) as `tint_of` gives it."""
        shapes = {control.name: value for control, value in self.values.items() if control.kind == "shape"}
        return tint_of(rig, {**(frame.shapes if frame else {}), **shapes})

    def vertices(self, rig: Rig, frame: Frame | None = None) -> Floats | None:
        """(V, 3) cm, or None at rest. The sliders add to a clip's frame. What the rig lacks is passed over."""
        acting = {control: value for control, value in self.values.items() if control.moves(rig)}
        if not acting and frame is None:
            return None
        frame = frame or Frame()
        faps, shapes, muscles = np.zeros_like(frame.faps), dict[str, float](), {}
        for control, value in acting.items():
            if control.kind == "fap":
                faps[control.number] = value
            elif control.kind == "shape":
                shapes[control.name] = value
            else:
                muscles[control.name] = value
        if self.lips_follow_jaw:
            faps = _with_lips(faps)
        for name, weight in frame.shapes.items():
            shapes[name] = shapes.get(name, 0.0) + weight
        values = {number: value for number, value in enumerate((faps + frame.faps).tolist()) if value}
        return rig.pose(values, shapes, muscles)


def _with_lips(faps: Floats) -> Floats:
    """(69,) with the lips carried by the jaw, as in a clip that leaves them out. Their own values add to that."""
    carried = completed(Clip.of(1, {_OPEN_JAW: faps[[_OPEN_JAW]]})).faps[0]
    carried[_OPEN_JAW], carried[_PUSH_LOWER_LIP] = 0, faps[_THRUST_JAW]
    return np.asarray(faps + carried)
