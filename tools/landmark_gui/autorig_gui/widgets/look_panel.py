"""The Look panel: eyes, teeth and parts above; shapes and their brushes below."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QGroupBox, QWidget

from autorig.errors import InputError
from autorig.formats.stored.tags import own_shape_name
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.edits import Look, Part, ShapeEdit
from autorig_gui.brush import LEVELS, Brush, Tool, with_edit
from autorig_gui.session import Session
from autorig_gui.widgets import dialogs, kit

_NUMBERS = {
    "iris_size": ("Iris size", 0.7, 1.4),
    "eye_size": ("Eyeball size", 0.85, 1.3),
    "teeth_size": ("Teeth size", 0.7, 1.3),
    "teeth_shade": ("Teeth shade", 0.3, 1.5),
}


class LookPanel(QWidget):
    brush_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.iris = kit.button("Choose…", "Choose the colour of the irises", self._choose_iris)
        own_iris = kit.button("As scanned", "Leave the colour to the fit", lambda: self._set(iris=None))
        self.numbers = {key: _number(low, high, 0.05, self._setter(key)) for key, (_, low, high) in _NUMBERS.items()}
        self.shifts = [_number(-10, 10, 0.5, lambda _: self._set_shift()) for _ in range(3)]
        for box, way in zip(self.shifts, ("to the face's left", "up", "forward"), strict=True):
            box.setToolTip(f"Millimetres {way}")
        self.parts = {part: QCheckBox(part.replace("_", " ").capitalize()) for part in get_args(Part)}
        for check in self.parts.values():
            check.clicked.connect(self._set_parts)
        looks = QFormLayout(upper := QGroupBox("Eyes and teeth"))
        looks.addRow("Iris", kit.row(self.iris, own_iris))
        for key, (title, *_) in _NUMBERS.items():
            looks.addRow(title, self.numbers[key])
        looks.addRow("Teeth shift", kit.row(*self.shifts))
        looks.addRow(kit.row(*self.parts.values()))

        self.shape, self.tool, self.level = QComboBox(maxVisibleItems=24), QComboBox(), QComboBox()
        self.shape.addItems(SHAPES)
        self.shape.setCurrentText("mouthSmileLeft")
        self.tool.addItems([*Tool])
        self.level.addItems([*LEVELS])
        self.level.setCurrentText("Medium")
        self.level.setToolTip("A broad move carries the finer ones with it")
        self.mirror = QCheckBox("Mirror")
        self.strength = _number(0, 3, 0.05, self._set_strength)
        for choice in (self.shape, self.tool, self.level):
            choice.currentIndexChanged.connect(self.brush_changed)
        self.mirror.toggled.connect(self.brush_changed)
        new = kit.button("New…", "Start a shape of your own", self._new_shape)
        reset = kit.button("Reset shape", "Drop your edits of this shape", lambda: self._edit("Reset", ShapeEdit()))
        free = kit.button("Free all", "Let the regions that were held still move again", lambda: self._set(still=()))
        shapes = QFormLayout(lower := QGroupBox("Shapes"))
        shapes.addRow("Shape", kit.row(self.shape, new, growing=self.shape))
        shapes.addRow("Strength", self.strength)
        shapes.addRow("Dragging", self.tool)
        shapes.addRow("Brush", kit.row(self.level, self.mirror))
        shapes.addRow(kit.row(reset, free))
        kit.fill(self, upper, lower, margin=6).addStretch()

    @property
    def brush(self) -> Brush:
        tool, radius = Tool(self.tool.currentText()), LEVELS[self.level.currentText()]
        return Brush(tool, self.shape.currentText(), radius, self.mirror.isChecked())

    def show_document(self) -> None:
        document = self.session.document
        look, edits = document.tags.look, document.tags.shapes
        self.setEnabled(document.head is not None and document.rig is not None)
        self.shape.addItems([name for name in edits if self.shape.findText(name) < 0])
        self.iris.setText(look.iris or "Choose…")
        values = [(box, getattr(look, key)) for key, box in self.numbers.items()]
        values += [*zip(self.shifts, look.teeth_shift, strict=True), (self.strength, self._current.strength)]
        for box, value in values:
            with QSignalBlocker(box):
                box.setValue(value)
        for part, check in self.parts.items():
            check.setChecked(part not in look.without)

    @property
    def _current(self) -> ShapeEdit:
        return self.session.document.tags.shapes.get(self.shape.currentText(), ShapeEdit())

    def _set(self, **values: Any) -> None:
        document = self.session.document
        look: Look = structs.replace(document.tags.look, **values)
        document.edit("Change the look", replace(document.tags, look=look))

    def _setter(self, key: str) -> Callable[[float], None]:
        return lambda value: self._set(**{key: round(value, 2)})

    def _set_shift(self) -> None:
        self._set(teeth_shift=tuple(box.value() for box in self.shifts))

    def _set_parts(self) -> None:
        self._set(without=tuple(part for part, check in self.parts.items() if not check.isChecked()))

    def _choose_iris(self) -> None:
        if colour := dialogs.choose_colour(self, self.session.document.tags.look.iris or "#3a6ea5"):
            self._set(iris=colour)

    def _edit(self, verb: str, edit: ShapeEdit) -> None:
        document, name = self.session.document, self.shape.currentText()
        document.edit(f"{verb} {name}", with_edit(document.tags, name, edit))

    def _set_strength(self, value: float) -> None:
        if self.shape.currentText() in SHAPES or self._current.moves or self._current.sculpts:
            self._edit("Scale", structs.replace(self._current, strength=round(value, 2)))

    def _new_shape(self) -> None:
        if name := dialogs.ask_text(self, "Name the new shape"):
            try:
                if self.shape.findText(own_shape_name(name)) < 0:
                    self.shape.addItem(name)
            except InputError as error:
                dialogs.complain(self, str(error))
                return
            self.shape.setCurrentText(name)
            self.tool.setCurrentText(Tool.SCULPT)


def _number(low: float, high: float, step: float, slot: Callable[[float], None]) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=low, maximum=high, singleStep=step)
    box.setKeyboardTracking(False)
    box.valueChanged.connect(slot)
    return box
