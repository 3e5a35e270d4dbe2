"""Every point by area with its state, and the five units."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QGridLayout,
    QGroupBox,
    QHeaderView,
    QLabel,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from autorig.mpeg4.points import POINTS
from autorig_gui.document import Document, State
from autorig_gui.vocabulary import AREAS, title, where
from autorig_gui.widgets import kit
from autorig_gui.widgets.theme import mark_icon

_UNITS = {
    "ES0": "Between the pupils",
    "ENS0": "Eyes to nose",
    "MNS0": "Nose to mouth",
    "MW0": "Mouth width",
    "IRISD0": "Between the lids",
}


class PointsPanel(QWidget):
    chosen = Signal(str)

    def __init__(self, actions: list[QAction], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._icons = {state: mark_icon(state) for state in State}
        self.tree = QTreeWidget(columnCount=3)
        self.tree.setIndentation(12)
        self.tree.setAccessibleName("Points")
        self.tree.setHeaderLabels(["Point", "Id", "State"])
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the arrow keys to the viewport
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.areas = {area: QTreeWidgetItem(self.tree, [area]) for area in AREAS}
        self.rows: dict[str, QTreeWidgetItem] = {}
        for area, handles in AREAS.items():
            self.areas[area].setFlags(Qt.ItemFlag.ItemIsEnabled)
            for handle in handles:
                self.rows[handle] = QTreeWidgetItem(self.areas[area], [title(handle), handle * (handle in POINTS)])
                self.rows[handle].setToolTip(0, where(handle))
        self.tree.currentItemChanged.connect(self._choose)
        self.tree.itemClicked.connect(lambda item: item.setExpanded(not item.isExpanded()))
        self.tree.setExpandsOnDoubleClick(False)

        units = QGroupBox("Units (FAPUs)")
        grid = QGridLayout(units)
        grid.setVerticalSpacing(2)
        self.units = {name: QLabel(alignment=Qt.AlignmentFlag.AlignRight) for name in _UNITS}
        for row, (name, meaning) in enumerate(_UNITS.items()):
            for column, label in enumerate((QLabel(name), QLabel(meaning), self.units[name])):
                grid.addWidget(label, row, column)
        kit.fill(self, kit.row(*map(kit.wide_button, actions)), self.tree, units, growing=self.tree)

    def show_document(self, document: Document, selected: str | None) -> None:
        placed = document.positions()
        for area, handles in AREAS.items():
            states = {handle: document.state(handle) for handle in handles if handle in placed}
            for handle in handles:
                self._show_state(self.rows[handle], states.get(handle), states.get(handle, ""))
            counts = {state: [*states.values()].count(state) for state in (State.DOUBTFUL, State.SET)}
            worst = next((state for state, count in counts.items() if count), None)
            self._show_state(self.areas[area], worst, f"{counts[worst]} {worst}" if worst else "")
        if self.tree.currentItem() is not self.rows.get(selected or ""):
            with QSignalBlocker(self.tree):
                self.tree.selectionModel().clear()
                if selected:
                    self.tree.setCurrentItem(self.rows[selected])
            if selected:
                self.tree.scrollToItem(self.rows[selected])
        for name, label in self.units.items():
            label.setText(f"{10 * document.rig.fapu[name]:.1f} mm" if document.rig else "\N{EN DASH}")

    def _show_state(self, item: QTreeWidgetItem, state: State | None, text: str) -> None:
        if item.text(2) != text:
            item.setText(2, text)
            item.setData(2, Qt.ItemDataRole.DecorationRole, self._icons[state] if state else None)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if handle := next((handle for handle, row in self.rows.items() if row is item), None):
            self.chosen.emit(handle)
