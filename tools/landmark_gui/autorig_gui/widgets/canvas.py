"""A 3D view that can be turned, moved and zoomed.

OpenGL draws off the screen and Qt paints the result. So marks move over a still head without drawing it again, and a
dock can float without losing its context.
"""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import (
    QImage,
    QMouseEvent,
    QOffscreenSurface,
    QOpenGLContext,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSurfaceFormat,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from autorig.arrays import Flags, Floats
from autorig.errors import AutorigError
from autorig_gui.camera import Camera
from autorig_gui.figures import Figure
from autorig_gui.renderer import Frame, Renderer
from autorig_gui.widgets import kit
from autorig_gui.widgets.theme import backdrop

_NO_OPENGL = "the window needs OpenGL 3.3, which this display lacks{}. Update the graphics driver, or install Mesa."
_DEGREES_A_PIXEL = 0.4
_SLOW_FRAME = 0.025  # seconds; a slower machine smooths edges only once the picture is still
_STILL_AFTER = 250  # ms


class Graphics:
    """An OpenGL context and its renderer. It ends with its owner: collected on another thread, it would crash Qt."""

    def __init__(self, owner: QWidget) -> None:
        wanted = QSurfaceFormat()
        wanted.setVersion(3, 3)
        wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
        self._context, self._surface = QOpenGLContext(owner), QOffscreenSurface(parent=owner)
        self._context.setFormat(wanted)
        self._surface.setFormat(wanted)
        self._surface.create()
        if not (self._context.create() and self._context.makeCurrent(self._surface)):
            raise AutorigError(_NO_OPENGL.format(""))
        try:
            self._renderer = Renderer(_Functions(self._context))
        except Exception as error:  # moderngl raises plain Exception and ValueError too
            raise AutorigError(_NO_OPENGL.format(f" ({str(error).strip().splitlines()[0]})")) from error

    def renderer(self) -> Renderer:
        self._context.makeCurrent(self._surface)
        return self._renderer


class _Functions:
    """Gives moderngl its OpenGL functions through Qt, which knows whether they come from GLX, EGL, WGL or CGL."""

    def __init__(self, context: QOpenGLContext) -> None:
        self._context = context

    def load_opengl_function(self, name: str) -> int:
        return int(self._context.getProcAddress(name.encode()) or 0)


class Canvas(QWidget):
    """The left button turns, the right or middle one (or Shift) moves, and the wheel zooms to the cursor."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.camera = Camera()
        self.figure: Figure | None = None
        self.home: tuple[Floats, float] = np.zeros(3), 1.0  # the centre and span that show the whole face
        self._graphics = Graphics(self)
        self._frame: Frame | None = None
        self._smooth, self._slow = True, False
        self._still = kit.timer(self, _STILL_AFTER, self._settle, once=True)
        self._pressed: QPointF | None = None
        self._last = QPointF()
        self._about: Floats = np.zeros(3)
        self.dragged = False  # whether the mouse has moved since its button went down
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def show_figure(self, figure: Figure | None) -> None:
        if figure is None or self.figure is None or not figure.same_as(self.figure):
            self.figure = figure
            self.redraw()

    def redraw(self) -> None:
        self._frame, self._smooth = None, not self._slow
        self._still.start()
        self.update()

    def look(self, yaw: float, pitch: float = 0, centre: Floats | None = None, span: float | None = None) -> None:
        self.camera.look(yaw, pitch)
        self.camera.centre = self.home[0] if centre is None else centre
        self.camera.span = span or self.home[1]
        self.redraw()

    def frame(self) -> Frame | None:
        if self._frame is None and self.figure is not None:
            started, ratio, colour = time.perf_counter(), self.devicePixelRatioF(), backdrop(self.palette())
            size = max(round(self.width() * ratio), 1), max(round(self.height() * ratio), 1)
            background = colour.redF(), colour.greenF(), colour.blueF()
            self._frame = self._graphics.renderer().draw(
                self.figure, self.camera, size, background, smooth=self._smooth
            )
            if self._smooth:
                self._slow = time.perf_counter() - started > _SLOW_FRAME
        return self._frame

    def surface_at(self, at: QPointF) -> Floats | None:
        """(3,) the nearest solid surface under a point of the widget."""
        if (frame := self.frame()) is None or not self.rect().contains(at.toPoint()):
            return None
        depth = float(self._depths(frame, np.array([[at.x(), at.y()]]))[0])
        return self.camera.unproject(at.x(), at.y(), depth) if np.isfinite(depth) else None

    def sees(self, points: Floats, slack: float) -> Flags:
        """(N,) which of (N, 3) points are no more than `slack` behind the surface, at their pixel or next to it."""
        if (frame := self.frame()) is None:
            return np.zeros(len(points), bool)
        seen = self.camera.project(points)
        around = [self._depths(frame, seen[:, :2] + step) for step in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
        return np.asarray(seen[:, 2] + slack >= np.min(around, axis=0))

    def paint_over(self, painter: QPainter) -> None:
        """For subclasses: whatever lies over the picture."""

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = self.frame()
        with QPainter(self) as painter:
            if frame is None:
                painter.fillRect(self.rect(), backdrop(self.palette()))
            else:
                height, width = frame.depth.shape
                painter.drawImage(self.rect(), QImage(frame.pixels, width, height, QImage.Format.Format_RGBX8888))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.camera.width, self.camera.height = max(self.width(), 1), max(self.height(), 1)
        self.redraw()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange):
            self.redraw()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        self.dragged = False
        close_up = self.surface_at(self.rect().center().toPointF()) if self.camera.span < 0.7 * self.home[1] else None
        self._about = self.home[0] if close_up is None else close_up

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.dragging(event):
            return
        step, self._last = event.position() - self._last, event.position()
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.camera.orbit(step.x() * _DEGREES_A_PIXEL, step.y() * _DEGREES_A_PIXEL, self._about)
        else:
            self.camera.pan(step.x(), step.y())
        self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pressed = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        span = np.clip(self.camera.span / 1.0018 ** event.angleDelta().y(), self.home[1] / 200, self.home[1] * 20)
        self.camera.zoom(self.camera.span / float(span), event.position().x(), event.position().y())
        self.redraw()

    def dragging(self, event: QMouseEvent) -> bool:
        """Whether a button is down, and the mouse has gone farther than a shaky click would take it."""
        if self._pressed is None or not event.buttons():
            return False
        self.dragged |= (event.position() - self._pressed).manhattanLength() > QApplication.startDragDistance() / 3
        return self.dragged

    def _depths(self, frame: Frame, places: Floats) -> Floats:
        height, width = frame.depth.shape
        column, row = (places * (width / self.camera.width, height / self.camera.height)).T
        return np.asarray(frame.depth[row.clip(0, height - 1).astype(int), column.clip(0, width - 1).astype(int)])

    def _settle(self) -> None:
        if not self._smooth and not self._pressed:
            self._frame, self._smooth = None, True
            self.update()
        elif not self._smooth:
            self._still.start()
