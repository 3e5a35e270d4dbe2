"""The input's groups, the parts that they were split into, and the role of each."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from autorig.anatomy.parts.names import is_split_from
from autorig.mpeg4.parts import Role
from autorig.rig.record import Rig
from autorig_gui.document import Document
from autorig_gui.widgets import kit

_CHOICES = (None, *Role)


class PartsPanel(QWidget):
    role_chosen = Signal(str, object)  # a group, and its Role or None
    part_chosen = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.choices: dict[str, QComboBox] = {}
        self.table = QTableWidget(0, 2)
        self.table.setAccessibleName("Parts")
        self.table.setHorizontalHeaderLabels(["Part", "Role"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self.part_chosen)
        kit.fill(self, kit.label("Click a part to see it. Left and right are the face's own."), self.table)

    @property
    def selected(self) -> str | None:
        rows = self.table.selectionModel().selectedRows()
        return list(self.choices)[rows[0].row()] if rows and self.isVisible() else None

    def show_document(self, document: Document) -> None:
        rig, head = document.rig, document.head
        groups = document.parts()
        if groups != tuple(self.choices):
            self._list(groups)
        for group, choice in self.choices.items():
            said = document.tags.parts.get(group)
            found = _found(rig, group) if rig and group not in rig.tags.parts else ""
            choice.setItemText(0, f"Automatic: {found}" if found else "Automatic")
            choice.setToolTip(choice.itemText(0))
            choice.setCurrentIndex(_CHOICES.index(said))
            choice.setEnabled(head is not None and rig is not None)

    def _list(self, groups: tuple[str, ...]) -> None:
        self.table.setRowCount(0)
        self.choices = {group: QComboBox() for group in groups}
        self.table.setRowCount(len(groups))
        for row, (group, choice) in enumerate(self.choices.items()):
            choice.addItems([_words(role).capitalize() if role else "" for role in _CHOICES])
            choice.activated.connect(partial(self._choose, group))
            self.table.setItem(row, 0, QTableWidgetItem(group))
            self.table.setCellWidget(row, 1, choice)

    def _choose(self, group: str, index: int) -> None:
        self.role_chosen.emit(group, _CHOICES[index])


def _words(role: Role) -> str:
    return role.replace("_", " ")


def _found(rig: Rig, group: str) -> str:
    """A group with several roles is split in the rig, into groups named after it and the role."""
    roles = (role for name, role in rig.parts.items() if name == group or is_split_from(name, group))
    return ", ".join(map(_words, dict.fromkeys(roles)))
