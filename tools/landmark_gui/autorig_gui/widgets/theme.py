"""Light and dark colours, and the marks of feature points."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QApplication

from autorig_gui.document import State

THEMES = ("System", "Light", "Dark")
OUTLINE, HALO = QColor("#14161a"), QColor("#ffffff")
_FILLS = {State.TRANSFERRED: QColor("#7fe0ff"), State.DOUBTFUL: QColor("#ffb020"), State.SET: QColor("#59e07d")}
_Role = QPalette.ColorRole
_COLOURS = {  # light and dark
    (_Role.Window, _Role.Button): ("#f1f2f4", "#2b2d31"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1e1f22"),
    (_Role.AlternateBase,): ("#f5f6f8", "#26282c"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1b1d21", "#e6e7ea"),
    (_Role.PlaceholderText,): ("#6c717a", "#979ba3"),
    (_Role.Highlight, _Role.Accent): ("#2468c8", "#3574d4"),
    (_Role.Link,): ("#2468c8", "#7fb0ff"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}


def apply_theme(name: str) -> None:
    hints = QApplication.styleHints()
    hints.setColorScheme({"Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}.get(name, Qt.ColorScheme.Unknown))
    dark = name == "Dark" or (name != "Light" and hints.colorScheme() == Qt.ColorScheme.Dark)
    palette = QPalette(QColor(_COLOURS[_Role.Window, _Role.Button][dark]))
    for roles, colours in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#75797f" if dark else "#9a9ea6"))
    QApplication.setPalette(palette)
    for widget in QApplication.allWidgets():
        if sheet := widget.styleSheet():
            widget.setStyleSheet(sheet)  # or it would keep the old palette


def backdrop(palette: QPalette) -> QColor:
    return QColor("#18191c" if palette.window().color().lightness() < 128 else "#d3d7de")


def draw_mark(painter: QPainter, at: QPointF, state: State, radius: float) -> None:
    """A dot if transferred, a triangle if doubtful and a square if set."""
    painter.setPen(QPen(OUTLINE, 1.1))
    painter.setBrush(_FILLS[state])
    if state is State.DOUBTFUL:
        painter.drawPolygon(QPolygonF([at + QPointF(x, y) * radius for x, y in ((0, -1.7), (1.5, 1), (-1.5, 1))]))
    elif state is State.SET:
        painter.drawRect(QRectF(at - QPointF(radius, radius) * 1.1, at + QPointF(radius, radius) * 1.1))
    else:
        painter.drawEllipse(at, radius, radius)


def draw_ring(painter: QPainter, at: QPointF, radius: float, *, dashed: bool = False) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(OUTLINE, 4), QPen(HALO, 2, Qt.PenStyle.DotLine if dashed else Qt.PenStyle.SolidLine)):
        painter.setPen(pen)
        painter.drawEllipse(at, radius, radius)


def mark_icon(state: State) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(4, 4)
        draw_mark(painter, QPointF(8, 8.5), state, 4.2)
    return QIcon(pixmap)
