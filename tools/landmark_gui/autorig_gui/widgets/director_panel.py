"""The director's panel. Each control sends a line of the stage's protocol."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSlider,
    QToolButton,
    QWidget,
)

from autorig.motion.layers import EMOTIONS
from autorig.mpeg4.shapes import SHAPES
from autorig.stage.scene import Scene
from autorig_gui.widgets import kit

_NONE = "(none)"


class DirectorPanel(QWidget):
    def __init__(self, scene: Scene, ask: Callable[[dict[str, Any]], None], *, has_trackers: bool) -> None:
        super().__init__()
        self._scene, self._ask = scene, ask
        self.buttons: dict[str, QToolButton] = {}
        self.actor, self.camera, self._gesture = _choice(scene.actors), _choice(()), _choice(())
        self._delay, self._word = _number(0, 3600, 0), QLineEdit(placeholderText="or at this word")
        self.text, file = QLineEdit(placeholderText="Words to say"), QLineEdit(placeholderText="In a --files folder")
        self.emotion, target, shape = _choice((_NONE, *EMOTIONS)), _choice((_NONE, *scene.actors)), _choice(SHAPES)
        weight = QSlider(Qt.Orientation.Horizontal)
        weight.setMaximum(100)
        head, body, travel, height = _number(-80, 80, 0), _number(-180, 180, 0), _number(0, 60, 0), _number(5, 999, 36)
        x, z, speed = _number(-999, 999, 0), _number(-999, 999, 0), _number(1, 999, 120)
        blinks, idle, loop, mirror = map(QCheckBox, ("Blinks", "Idle motion", "Loop", "Mirror"))
        smoothing, name = _number(0, 2, 0.02, 2), QLineEdit(placeholderText="A new camera on the actor")

        self.text.returnPressed.connect(lambda: self.buttons["Say"].click())
        self.emotion.activated.connect(lambda: self._do("emotion", name=_chosen(self.emotion)))
        target.activated.connect(lambda: self._do("look", at=_chosen(target)))
        weight.valueChanged.connect(lambda value: self._do("set", shapes={shape.currentText(): value / 100}))
        self.actor.currentIndexChanged.connect(self._show_gestures)
        for box in (blinks, idle):
            box.clicked.connect(lambda: self._do("automate", blinks=blinks.isChecked(), idle=idle.isChecked()))
        button = self._button
        rows: dict[str, tuple[QWidget, ...]] = {
            "Actor": (self.actor,),
            "After, s": (self._delay, self._word),
            "Speech": (
                self.text,
                button("Say", "say", lambda: {"text": self.text.text()}),
                button("Hush", "hush", dict),
            ),
            "File": (
                file,
                button("Speak", "say", lambda: {"file": file.text()}),
                button("Play", "play", lambda: {"file": file.text()}),
            ),
            "Emotion": (self.emotion,),
            "Shape": (shape, weight, button("Clear", "set", lambda: {"clear": True})),
            "Look at": (target,),
            "Head, body": (head, body, button("Turn", "turn", lambda: {"yaw": head.value(), "body": body.value()})),
            "x, z, speed": (
                *(x, z, speed),
                button("Go", "move", lambda: {"to": [x.value(), 0, z.value()], "speed": speed.value()}),
            ),
            "Gesture": (
                *(self._gesture, loop),
                button("Do", "gesture", lambda: {"name": self._gesture.currentText(), "loop": loop.isChecked()}),
                button("End", "gesture", lambda: {"name": self._gesture.currentText(), "weight": 0}),
            ),
            "By itself": (blinks, idle),
            "Camera, s": (
                *(self.camera, travel),
                button("Cut", "cut", lambda: {"camera": self.camera.currentText(), "seconds": travel.value()}),
            ),
            "Name, cm": (
                *(name, height),
                button(
                    "Add",
                    "camera",
                    lambda: {"name": name.text(), "follow": self.actor.currentText(), "height": height.value()},
                ),
            ),
        }
        if has_trackers:

            def track(calibrate: bool) -> None:
                chosen = {"smoothing": smoothing.value(), "mirror": mirror.isChecked(), "calibrate": calibrate}
                ask({"do": "track", "actor": self.actor.currentText(), **chosen})

            mirror.clicked.connect(lambda: track(False))
            smoothing.valueChanged.connect(lambda: track(False))
            rows["Smoothing, s"] = (
                smoothing,
                mirror,
                kit.button("Calibrate", "This is my neutral face", lambda: track(True)),
            )
        form = QFormLayout(self)
        for title, widgets in rows.items():
            form.addRow(title, kit.row(*widgets, growing=widgets[0]))
        self._show_gestures()

    def show_cameras(self) -> None:
        self.camera.addItems(list(self._scene.cameras.named)[self.camera.count() :])

    def _show_gestures(self) -> None:
        self._gesture.clear()
        self._gesture.addItems(self._scene.actor(self.actor.currentText()).gesture_names)

    def _button(self, title: str, verb: str, fields: Callable[[], dict[str, Any]]) -> QToolButton:
        return self.buttons.setdefault(title, kit.button(title, f"Send `{verb}`", lambda: self._do(verb, **fields())))

    def _do(self, verb: str, **fields: Any) -> None:
        cue = {"delay": self._delay.value(), "word": self._word.text().strip() or None}
        self._ask({"do": verb, "actor": self.actor.currentText(), **cue, **fields})


def _choice(names: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(names))
    return box


def _chosen(box: QComboBox) -> str | None:
    return box.currentText() if box.currentIndex() else None


def _number(low: float, high: float, value: float, decimals: int = 1) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=low, maximum=high, decimals=decimals)
    box.setValue(value)
    return box
