"""The small pieces that the panels are put together from."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QSizePolicy, QToolButton, QWidget


def row(*items: QWidget | QLayout, growing: QWidget | None = None) -> QBoxLayout:
    """Side by side. `growing` is the one that takes the spare room."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, int(item is growing))
    return layout


def fill(
    parent: QWidget, *items: QWidget | QLayout, growing: QWidget | None = None, margin: int | None = None
) -> QBoxLayout:
    """Lay the items out in `parent`, from the top down. `margin` is in pixels, and by default the style's."""
    layout = row(*items, growing=growing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    if margin is not None:
        layout.setContentsMargins(margin, margin, margin, margin)
    parent.setLayout(layout)
    return layout


def label(text: str = "", *, bold: bool = False, scale: float = 1) -> QLabel:
    """It wraps its text, and never takes it for markup."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    if bold or scale != 1:
        font = made.font()
        font.setBold(bold)
        font.setPointSizeF(font.pointSizeF() * scale)
        made.setFont(font)
    return made


def button(text: str, hint: str, slot: Callable[[], None]) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(hint)
    made.clicked.connect(slot)
    return made


def wide_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return made


def timer(parent: QObject, milliseconds: int, slot: Callable[[], None], *, once: bool = False) -> QTimer:
    """It is not yet started."""
    made = QTimer(parent, singleShot=once, interval=milliseconds)
    made.timeout.connect(slot)
    return made


def literal(text: str) -> str:
    """A tooltip that shows this text as it is. Qt takes one for markup if it looks like it."""
    return text and f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'


@contextmanager
def busy() -> Iterator[None]:
    QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        yield
    finally:
        QGuiApplication.restoreOverrideCursor()
