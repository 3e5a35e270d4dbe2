"""A scrolling page of sliders, in groups."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from autorig.rig.record import Rig
from autorig_gui.play.controls import Control
from autorig_gui.widgets import kit


class SliderRow(QWidget):
    """A name, a slider, a number to type and a way back to 0. With `as_button`, the name can be pressed."""

    changed = Signal(object, float)
    touched = Signal(object)
    chosen = Signal(object)

    def __init__(self, control: Control, *, as_button: bool) -> None:
        super().__init__()
        self.control = control
        self._steps = 1 if control.kind == "fap" else 100  # of the slider, to a value of 1
        span = (control.high - control.low) * self._steps
        self.name = QPushButton(control.label) if as_button else QLabel(control.label, wordWrap=True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(max(span // 100, 1))
        self.slider.setPageStep(span // 10)
        self.slider.setRange(control.low * self._steps, control.high * self._steps)
        self.number = QDoubleSpinBox(decimals=0 if control.kind == "fap" else 2)
        self.number.setKeyboardTracking(False)
        self.number.setRange(control.low, control.high)
        self.number.setSingleStep(self.slider.singleStep() / self._steps)
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.number.setFixedWidth(self.fontMetrics().horizontalAdvance("-0000000"))
        self.zero = kit.button("\N{ANTICLOCKWISE OPEN CIRCLE ARROW}", "Back to 0", self._reset)
        self.zero.setAutoRaise(True)
        self.zero.setAccessibleName(f"Reset {control.label}")
        self.zero.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for editor in (self.slider, self.number):
            editor.setAccessibleName(control.label)
            editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            editor.installEventFilter(self)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(4)
        if isinstance(self.name, QPushButton):
            self.name.setToolTip(f"{control.hint} Press to show it alone, and again to take it off.")
            self.name.clicked.connect(self._choose)
        grid.addWidget(self.name, 0, 0, 1, 1 if as_button else 3)
        grid.addWidget(self.slider, 1, 0)
        grid.addWidget(self.number, 1, 1)
        grid.addWidget(self.zero, 1, 2)
        grid.setColumnStretch(0, 1)

        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._touch)
        self.number.valueChanged.connect(self._change)
        self.show_value(0)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            self.slider.setValue(round(value * self._steps))
            self.number.setValue(value)
        self.zero.setEnabled(bool(value))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the page, and never changes a value that passes under the pointer."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _slid(self, steps: int) -> None:
        self._change(steps / self._steps)

    def _reset(self) -> None:
        self._change(0)

    def _change(self, value: float) -> None:
        self.show_value(value)
        self.changed.emit(self.control, value)
        self._touch()

    def _touch(self) -> None:
        self.touched.emit(self.control)

    def _choose(self) -> None:
        self.chosen.emit(self.control)


class SliderPage(QScrollArea):
    def __init__(self, *, as_buttons: bool = False) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.rows: dict[Control, SliderRow] = {}
        self._headings: dict[str, QLabel] = {}
        self._as_buttons = as_buttons
        self._nothing = QLabel("Nothing on this tab matches the filter.", wordWrap=True)
        body = QWidget()
        self._column = QVBoxLayout(body)
        self._column.setContentsMargins(6, 0, 2, 6)
        self._column.addWidget(self._nothing)
        self._column.addStretch()
        self._column.setSpacing(3)
        self._nothing.hide()
        self.setWidget(body)

    def add(self, controls: Sequence[Control]) -> list[SliderRow]:
        """Rows at the end, group by group, for those that have none."""
        new = [control for control in controls if control not in self.rows]
        for group in dict.fromkeys(control.group for control in new):
            if group not in self._headings:
                self._headings[group] = kit.label(group, bold=True)
                self._headings[group].setContentsMargins(0, 8, 0, 0)
                self._column.insertWidget(self._column.count() - 2, self._headings[group])
            for control in (control for control in new if control.group == group):
                self.rows[control] = SliderRow(control, as_button=self._as_buttons)
                self._column.insertWidget(self._column.count() - 2, self.rows[control])
        return [self.rows[control] for control in new]

    def show_values(self, values: Mapping[Control, float]) -> None:
        for control, row in self.rows.items():
            row.show_value(values.get(control, 0))

    def show_rig(self, rig: Rig | None) -> None:
        for control, row in self.rows.items():
            lacking = rig is not None and not control.moves(rig)
            row.setEnabled(rig is not None and not lacking)
            row.setToolTip(control.hint + (" This head lacks the part that it moves." if lacking else ""))

    def filter(self, query: str) -> int:
        """Show only the rows that match, and count them."""
        found = [control for control in self.rows if control.matches(query)]
        for control, row in self.rows.items():
            row.setVisible(control in found)
        for group, heading in self._headings.items():
            heading.setVisible(any(control.group == group for control in found))
        self._nothing.setVisible(not found)
        return len(found)
