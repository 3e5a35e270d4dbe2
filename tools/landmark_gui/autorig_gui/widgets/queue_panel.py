"""The review queue: look at a batch's heads, and accept or correct each."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QSplitter,
    QWidget,
)

from autorig.errors import AutorigError
from autorig.formats.batch.summary import Entry
from autorig_gui.review import ALL, LEFT, STANDINGS, Review
from autorig_gui.widgets import kit
from autorig_gui.widgets.head_list import HeadDelegate, HeadModel, describe

_FILTERS = {ALL: "All", LEFT: "Left to do", **STANDINGS}
_SETTLE, _POLL = 250, 50  # ms


class QueuePanel(QWidget):
    """The highlighted head is opened."""

    open_requested = Signal(object, object)  # the head's file, and its rig folder, which a failed head may lack
    correct_requested = Signal()
    save_wanted = Signal()
    failed = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.review = Review()
        self._opened: str | None = None  # the name of the head that the window was last asked for
        self._rescued = False  # the window has an unsaved rig of that head
        self._left_accepted: Entry | None = None  # the window may still be saving its corrections
        self._settling = kit.timer(self, _SETTLE, self._open_current, once=True)  # heads scrolled past stay shut
        self._polling = kit.timer(self, _POLL, self._collect)

        self.progress = kit.label()
        self.which = QComboBox()
        self.which.setToolTip("Which heads to list")
        self.which.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        for key, title in _FILTERS.items():
            self.which.addItem(title, key)
        self.which.currentIndexChanged.connect(self._show)
        self.search = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.search.setToolTip("List only the heads with these words in their name or their reasons")
        self.search.textChanged.connect(self._show)
        self.model = HeadModel(self)
        self.heads = QListView(uniformItemSizes=True)
        self.heads.setAccessibleName("Heads")
        self.heads.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.heads.setModel(self.model)
        self.heads.setItemDelegate(HeadDelegate(self.model))
        self.heads.selectionModel().currentChanged.connect(self._moved)
        self.heads.clicked.connect(self._open_current)
        self.heads.doubleClicked.connect(self._correct)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("Reasons")

        self.accept_action = self._action(
            "Accept", "Pass this rig and go on", self._accept, "Ctrl+Return", "Ctrl+Enter"
        )
        self.reject_action = self._action("Reject", "Give up on this head and go on", self._reject, "Ctrl+R")
        self.correct_action = self._action("Correct", "Go to this head's doubtful points", self._correct, "Ctrl+K")
        self.back_action = self._action("Back", "Go to the head above", self._go_back, "Ctrl+Up")
        self.next_action = self._action("Next", "Leave this head as it is, and go on", self._go_on, "Ctrl+Down")
        self.buttons = {action: kit.wide_button(action) for action in self.actions()}

        filters, buttons = kit.row(self.which, self.search, growing=self.search), kit.row(*self.buttons.values())
        buttons.setSpacing(2)
        split = QSplitter(Qt.Orientation.Vertical)
        split.addWidget(self.heads)
        split.addWidget(self.details)
        split.setSizes([2000, 1000])
        kit.fill(self, self.progress, filters, split, buttons, growing=split, margin=6)
        self._show()

    @property
    def current(self) -> Entry | None:
        index = self.heads.currentIndex()
        return self.model.entries[index.row()] if index.isValid() else None

    def open_batch(self, out: Path) -> None:
        """List the heads, and open the worst that has a rig. A bad folder gives `failed`, and changes nothing."""
        try:
            self.review.open(out)
        except AutorigError as error:
            self.failed.emit(str(error))
            return
        self._opened = self._left_accepted = None
        self.model.show_entries([])
        self.search.clear()
        self.which.setCurrentIndex(0)
        self._show()
        self._go_to(next((row for row, entry in enumerate(self.model.entries) if entry.status != "failed"), 0))

    def rig_saved(self, rig_folder: Path) -> None:
        """Take in a rig that was corrected. A folder that is not of this batch is passed over."""
        self.review.rig_saved(rig_folder)
        if (left := self._left_accepted) and (saved := self.review.owner(rig_folder)) and saved.name == left.name:
            self.review.accept(saved.name)
            self._left_accepted = None
        self._show()

    def show_rescued(self, rescued: bool) -> None:
        self._rescued = rescued
        self._show_current()

    def rig_opened(self, rig_folder: Path | None) -> None:
        """The window now shows this rig. If it came from elsewhere, the keys must not act on a head out of sight."""
        entry = self.review.owner(rig_folder) if rig_folder else None
        if entry is None or entry.name != self._opened:
            self._opened = entry.name if entry else None
            self._settling.stop()
            self.heads.selectionModel().clear()
            self._show()

    def _action(self, title: str, hint: str, slot: Callable[[], None], *keys: str) -> QAction:
        """Its keys work anywhere in the window, so that the viewport can keep the focus."""
        action = QAction(title, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setAutoRepeat(False)
        action.setData(f"{hint} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        action.setToolTip(action.data())
        action.triggered.connect(slot)
        self.addAction(action)
        return action

    def _accept(self) -> None:
        if (entry := self.current) is None:
            return
        if entry.status == "failed":
            self.save_wanted.emit()
            if (entry := self.review.entries[entry.name]).status == "failed":
                return
        self.review.accept(entry.name, accepted=not entry.accepted)
        self._left_accepted = None if entry.accepted else entry
        if not entry.accepted:
            self._go_on()
        self._show()

    def _reject(self) -> None:
        if entry := self.current:
            self.review.reject(entry.name)
            self._go_on()
            self._show()

    def _correct(self) -> None:
        if entry := self.current:
            if entry.status == "failed":  # its file may not have been readable the last time
                self._opened = None
            self._open(entry)
            self.correct_requested.emit()

    def _go_on(self) -> None:
        self._go_to(self.heads.currentIndex().row() + 1)

    def _go_back(self) -> None:
        self._go_to(self.heads.currentIndex().row() - 1)

    def _go_to(self, row: int) -> None:
        if 0 <= row < len(self.model.entries):
            self.heads.setCurrentIndex(self.model.index(row))
            self._open_current()

    def _moved(self) -> None:
        self._settling.start()
        self._show_current()

    def _open_current(self) -> None:
        if entry := self.current:
            self._open(entry)

    def _open(self, entry: Entry) -> None:
        self._settling.stop()
        if entry.name != self._opened:
            self._opened = entry.name
            if self._left_accepted and self._left_accepted.name == entry.name:
                self._left_accepted = None
            self.open_requested.emit(entry.input, entry.rig)

    def _collect(self) -> None:
        problems = self.review.collect()
        if not self.review.writing:
            self._polling.stop()
            self._show()
        if problems:
            self.failed.emit("\n".join(problems))

    def _show(self) -> None:
        if self.review.writing:
            self._polling.start()
        counts = self.review.counts()
        for place, (key, title) in enumerate(_FILTERS.items()):
            self.which.setItemText(place, f"{title} ({counts[key]})")
        if self.review.out is None:
            self.progress.setText("Open the output folder of a batch to review its heads.")
        elif counts[LEFT]:
            left = ", ".join(f"{counts[key]} {STANDINGS[key].lower()}" for key in ("failed", "review") if counts[key])
            self.progress.setText(f"{counts[LEFT]} of {counts[ALL]} left: {left}")
        else:
            self.progress.setText(f"Nothing left to review: {counts['accepted']} accepted, {counts['ok']} OK")

        name, settling = self.current.name if self.current else self._opened, self._settling.isActive()
        entries = self.review.shown(self.which.currentData(), self.search.text())
        self.model.show_entries(entries)
        if (row := next((row for row, entry in enumerate(entries) if entry.name == name), None)) is not None:
            self.heads.setCurrentIndex(self.model.index(row))
        if not settling:
            self._settling.stop()
        self._show_current()

    def _show_current(self) -> None:
        entry, row = self.current, self.heads.currentIndex().row()
        text = describe(entry) if entry else ""
        if entry and entry.status == "failed":
            text = re.sub(r" Click left_eye_outer.*", " Click the five points that the guide shows.", text)
        if text != self.details.toPlainText():
            self.details.setPlainText(text)
        self.details.setPlaceholderText("Choose a head." if self.model.entries else "No heads are listed.")
        accepted = entry is not None and entry.accepted
        self.accept_action.setText("Take back" if accepted else "Accept")
        self.accept_action.setToolTip("Take back your acceptance" if accepted else self.accept_action.data())
        self.accept_action.setEnabled(
            entry is not None and (entry.status != "failed" or (self._rescued and entry.name == self._opened))
        )
        self.reject_action.setEnabled(entry is not None and not entry.rejected)
        self.correct_action.setEnabled(entry is not None)
        self.back_action.setEnabled(row > 0)
        self.next_action.setEnabled(row + 1 < len(self.model.entries))
