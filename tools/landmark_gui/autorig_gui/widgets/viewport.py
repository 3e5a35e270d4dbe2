"""The head with its points, which can be clicked, picked and dragged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QLinearGradient, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from autorig.arrays import Floats
from autorig.mpeg4.points import Point
from autorig_gui.document import State
from autorig_gui.figures import RAMP
from autorig_gui.vocabulary import INSIDE, TOUCHING, title
from autorig_gui.widgets.canvas import Canvas
from autorig_gui.widgets.theme import HALO, draw_mark, draw_ring

_REACH = 10  # pixels from a mark within which the mouse takes it
_APART = 14  # pixels between the marks of an upper and a lower point that touch
_SLACK = 0.014  # of the face's span that a point may lie under the surface and still count as seen
_BEHIND = 0.1  # of that span: as one eye is behind the other in a side view
_ON_RIMS = {handle for pair in TOUCHING for handle in pair} | {
    Point.LEFT_INNER_MOUTH_CORNER,
    Point.RIGHT_INNER_MOUTH_CORNER,
}  # these lie deeper, in a crease


@dataclass(frozen=True, eq=False)
class Mark:
    position: Floats  # (3,)
    state: State


class Viewport(Canvas):
    clicked = Signal(object)  # the (3,) place on the surface, while `clicking`
    picked = Signal(object)  # a handle, or None
    moved = Signal(str, object)  # a handle and the (3,) place where it was dropped
    stroked = Signal(object, bool)  # the (3,) places of a stroke so far, and whether it has ended

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.marks: Mapping[str, Mark] = {}
        self.selected: str | None = None
        self.clicking = False
        self.editable = False
        self.hint = ""
        self.brush_radius = 0.0  # in the input's unit; with one, dragging on the head is a stroke
        self.grabbing = False  # a stroke then goes parallel to the screen, and not along the surface
        self.pointers: list[Floats] = []  # (3,) places that a reason is about
        self._stroke: list[Floats] = []
        self._cursor: QPointF | None = None
        self._hovered: str | None = None
        self._held: str | None = None
        self._grip = QPointF()  # from the cursor to the held point
        self._carried: Floats | None = None  # where the held point is now
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 320)
        self.setAccessibleName("Head")

    def places(self) -> dict[str, QPointF]:
        """Where each mark is drawn, and can be picked. Of the hidden ones, only the selected is there."""
        if not self.marks or self.figure is None:
            return {}
        points, slack = np.array([self._position(name) for name in self.marks]), _SLACK * self.home[1]
        seen = np.where([name in _ON_RIMS for name in self.marks], *(self.sees(points, k * slack) for k in (2.5, 1)))
        inside = self.figure.solid is not None
        places = {
            name: QPointF(x, y)
            for name, (x, y, _), shows in zip(self.marks, self.camera.project(points), seen, strict=True)
            if name == self.selected or (inside if name in INSIDE else shows and not inside)
        }
        up = QPointF(*self._screen_up())
        for upper, lower in TOUCHING:
            if upper in places and lower in places and QLineF(places[upper], places[lower]).length() < _APART:
                middle = (places[upper] + places[lower]) / 2
                places[upper], places[lower] = middle + up * (_APART / 2), middle - up * (_APART / 2)
        return places

    def handle_at(self, at: QPointF) -> str | None:
        """The nearest mark in reach. The selected one wins a near tie, and one far behind another loses."""
        gaps = {name: QLineF(at, place).length() - 2 * (name == self.selected) for name, place in self.places().items()}
        depths = {name: self.camera.project(self._position(name))[2] for name in gaps if gaps[name] <= _REACH}
        in_front = [name for name, depth in depths.items() if depth > max(depths.values()) - _BEHIND * self.home[1]]
        return min(in_front, key=gaps.__getitem__, default=None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if plain and self.brush_radius and (place := self.surface_at(event.position())) is not None:
            self._stroke = [place]
            return
        self._held, self._carried = self.handle_at(event.position()) if plain else None, None
        if self._held:
            self._grip = self._on_screen(self._held) - event.position()
            if not self.clicking:
                self.picked.emit(self._held)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._cursor = at = event.position()
        if self._stroke:
            depth = self.camera.project(self._stroke[0])[2]
            place = self.camera.unproject(at.x(), at.y(), depth) if self.grabbing else self.surface_at(at)
            self._stroke += [] if place is None else [place]
            self.stroked.emit(self._stroke, False)
        elif self._held and self.editable:
            if self.dragging(event):
                self._carry(self._held, event.position() + self._grip)
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            self._hovered = self.handle_at(event.position())
            idle = Qt.CursorShape.CrossCursor if self.clicking else Qt.CursorShape.ArrowCursor
            self.setCursor(Qt.CursorShape.PointingHandCursor if self._hovered else idle)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        held, stroke, self._stroke = self._held, self._stroke, []
        if stroke:
            self.stroked.emit(stroke, True)
        elif not self._drop() and not self.dragged and event.button() == Qt.MouseButton.LeftButton:
            place = self.surface_at(event.position())
            if self.clicking and place is not None:
                self.clicked.emit(place)
            elif not self.clicking and place is None and held is None:
                self.picked.emit(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Sends the selected point to the cursor. While clicking, the second click is dropped."""
        self.dragged = True
        free = self.handle_at(event.position()) is None and event.button() == Qt.MouseButton.LeftButton
        if free and self.editable and not self.clicking and self.selected:
            self._held = self.selected
            self._carry(self.selected, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
        if event.key() == Qt.Key.Key_Escape and self._held:
            self._held, self._carried, self._pressed = None, None, None
            self.update()
        elif (
            (step := steps.get(Qt.Key(event.key()))) and self.editable and self.selected and self.selected in self.marks
        ):
            self._held = self.selected
            self._carry(self.selected, self._on_screen(self.selected) + QPointF(*step) * 2)
            self._drop()
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = self._cursor = None
        self.update()

    def paint_over(self, painter: QPainter) -> None:
        if self.figure is None:
            painter.setPen(self.palette().text().color())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.hint)
            return
        places = self.places()
        for name, place in places.items():
            if QLineF(place, true := self._on_screen(name)).length() > 1:
                painter.setPen(QPen(HALO, 1))
                painter.drawLine(place, true)
            carried = name == self._held and self._carried is not None
            draw_mark(painter, place, State.SET if carried else self.marks[name].state, 3.4)
        for name in [name for name in places if name in (self.selected, self._hovered)]:
            hidden = name not in INSIDE and not self.sees(self._position(name)[None], 2.5 * _SLACK * self.home[1])[0]
            draw_ring(painter, places[name], 10, dashed=hidden)
        for pointer in self.pointers:
            draw_ring(painter, QPointF(*self.camera.project(pointer)[:2]), 22, dashed=True)
        if self.brush_radius and self._cursor:
            aside = self.camera.centre + self.camera.rotation[0] * self.brush_radius
            pixels = self.camera.project(aside)[0] - self.camera.project(self.camera.centre)[0]
            draw_ring(painter, self._cursor, abs(float(pixels)), dashed=False)
        if (named := self._hovered or self.selected) in places:
            self._label(painter, places[named] + QPointF(16, -36), title(named))
        self._label(painter, QPointF(8, self.height() - self.fontMetrics().height() - 14), self.hint)
        if self.figure.legend:
            self._legend(painter, *self.figure.legend)

    def _position(self, handle: str) -> Floats:
        return self._carried if handle == self._held and self._carried is not None else self.marks[handle].position

    def _on_screen(self, handle: str) -> QPointF:
        return QPointF(*self.camera.project(self._position(handle))[:2])

    def _screen_up(self) -> Floats:
        camera = self.camera
        up = np.zeros(2) if camera.upright is None else (camera.rotation @ camera.upright[1])[:2] * (1, -1)
        return np.asarray(up / length) if (length := np.linalg.norm(up)) > 0.1 else np.array([0.0, -1.0])

    def _carry(self, handle: str, to: QPointF) -> None:
        """A point inside the head moves parallel to the screen. Any other keeps to the surface."""
        if handle not in self.marks:
            return
        if handle in INSIDE:
            self._carried = self.camera.unproject(to.x(), to.y(), self.camera.project(self.marks[handle].position)[2])
        elif (place := self.surface_at(to)) is not None:
            self._carried = place

    def _drop(self) -> bool:
        held, carried = self._held, self._carried
        self._held, self._carried = None, None
        if held and carried is not None:
            self.moved.emit(held, carried)
        return carried is not None

    def _label(self, painter: QPainter, corner: QPointF, text: str) -> None:
        if text := self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 28):
            width, height = self.fontMetrics().horizontalAdvance(text) + 12, self.fontMetrics().height() + 6
            box = QRectF(min(corner.x(), self.width() - width), max(corner.y(), 0), width, height)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(20, 22, 26, 190))
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(HALO)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _legend(self, painter: QPainter, heading: str, low: str, high: str) -> None:
        self._label(painter, QPointF(8, 8), heading)
        if self.figure and self.figure.values is not None:
            bar = QRectF(8, self.fontMetrics().height() + 18, 200, 12)
            gradient = QLinearGradient(bar.topLeft(), bar.topRight())
            for index, colour in enumerate(RAMP):
                gradient.setColorAt(index / (len(RAMP) - 1), QColor.fromRgbF(*colour))
            painter.fillRect(bar, gradient)
            self._label(painter, bar.bottomLeft() + QPointF(0, 3), low)
            self._label(painter, bar.bottomRight() + QPointF(-self.fontMetrics().horizontalAdvance(high) - 12, 3), high)
