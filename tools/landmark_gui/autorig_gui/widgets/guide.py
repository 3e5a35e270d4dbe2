"""The template beside the head, with the wanted point marked and named."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from autorig.mpeg4.points import Point
from autorig_gui.document import State
from autorig_gui.figures import ORGANS, Figure, best_view, reference
from autorig_gui.vocabulary import INSIDE, title, where
from autorig_gui.widgets import kit
from autorig_gui.widgets.canvas import Canvas
from autorig_gui.widgets.theme import draw_mark, draw_ring

_FACE_SPAN, _HEAD_SPAN = 17.0, 28.0  # cm


class TemplateView(Canvas):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.handle: str | None = None
        self.camera.upright = np.eye(3)
        self.home = reference().positions[Point.NOSE_RIDGE] - (0, 1, 8), _HEAD_SPAN
        self.setMinimumSize(200, 200)
        self.setAccessibleName("Template")
        self.point_at(None)

    def point_at(self, handle: str | None) -> None:
        self.handle = handle
        self.show_figure(Figure(mesh=reference().mesh, solid=ORGANS if handle in INSIDE else None))
        yaw, pitch = best_view(handle) if handle else (0, 0)
        frontal = handle is not None and abs(yaw) < 45 and pitch < 45 and not handle.startswith("11.")
        self.look(yaw, pitch, self.home[0] + (0, 0, 6 * frontal), _FACE_SPAN if frontal else _HEAD_SPAN)

    def paint_over(self, painter: QPainter) -> None:
        if self.handle:
            position = reference().positions[self.handle]
            at = QPointF(*self.camera.project(position)[:2])
            draw_mark(painter, at, State.SET, 3)
            draw_ring(painter, at, 12, dashed=not self.sees(position[None], 0.6)[0])


class Guide(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.step, self.name, self.place = kit.label(), kit.label(bold=True, scale=1.4), kit.label()
        self.place.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.place.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        self.view = TemplateView(self)
        self.mirror = QCheckBox("Place the twin too")
        self.mirror.setChecked(True)
        self.mirror.setToolTip("A click also places the same point on the other side, if the head is symmetric")
        self.skip, self.done = QPushButton("Skip"), QPushButton("Done")
        self.skip.setToolTip("This head has no such point")
        self.done.setToolTip("Stop clicking, and check the rig")
        buttons = kit.row(self.skip, self.done)
        kit.fill(self, self.step, self.name, self.place, self.view, self.mirror, buttons, growing=self.view)

    def show_point(self, handle: str | None, step: str, *, clicking: bool, can_finish: bool) -> None:
        self.step.setText(step)
        self.name.setText(title(handle) if handle else "Template")
        self.place.setText(where(handle) if handle else "Choose a point to see where it belongs.")
        if handle != self.view.handle:
            self.view.point_at(handle)
        for widget in (self.mirror, self.skip, self.done):
            widget.setVisible(clicking)
        self.done.setEnabled(can_finish)
