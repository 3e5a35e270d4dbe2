"""The strip that says how things stand, and offers the next step."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QPlainTextEdit, QStyle, QToolButton, QWidget

from autorig_gui.advice import Advice
from autorig_gui.widgets import kit


class Banner(QWidget):
    """Its height is fixed, so that the head does not jump under the mouse when the advice changes."""

    line_chosen = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.icon = QLabel()
        self.headline = kit.label(bold=True)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("Reasons and notes")
        self.details.setFrameShape(QFrame.Shape.NoFrame)
        self.details.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.details.viewport().setAutoFillBackground(False)
        self.details.document().setDocumentMargin(0)
        self.details.setToolTip("Click a reason to see its place")
        self.details.viewport().installEventFilter(self)
        self.button = QToolButton()
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 8, 4)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.icon, 0, 0)
        grid.addWidget(self.headline, 0, 1)
        grid.addWidget(self.button, 0, 2)
        grid.addWidget(self.details, 1, 1, 1, 2)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(1, 1)
        self.setFixedHeight(8 * self.fontMetrics().lineSpacing() + 12)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonRelease:
            self.line_chosen.emit(self.details.textCursor().block().text().removeprefix("\N{BULLET} "))
        return False

    def show_advice(self, advice: Advice, offer: QAction | None) -> None:
        icons = QStyle.StandardPixmap
        icon = icons.SP_MessageBoxWarning if advice.warning else icons.SP_MessageBoxInformation
        self.icon.setPixmap(self.style().standardIcon(icon).pixmap(20))
        self.headline.setText(advice.headline)
        bullet = "\N{BULLET} " * (len(advice.details) > 1)
        if (details := "\n".join(bullet + line for line in advice.details)) != self.details.toPlainText():
            self.details.setPlainText(details)
        if offer and offer is not self.button.defaultAction():
            for earlier in self.button.actions():
                self.button.removeAction(earlier)
            self.button.setDefaultAction(offer)
        self.button.setVisible(offer is not None)
