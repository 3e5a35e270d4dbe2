"""Opening, saving and recovering, with the questions that keep work from being lost."""

import contextlib
import secrets
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QSettings, Signal
from PySide6.QtWidgets import QMenu, QWidget

from autorig.errors import AutorigError
from autorig.formats import gui_work
from autorig.formats.batch.state import is_batch_output
from autorig_gui.opening import usual_folder
from autorig_gui.session import Session
from autorig_gui.widgets import dialogs, kit
from autorig_gui.widgets.dialogs import Button

_RECENT, _HEADS = 10, 200  # how many of each are remembered


class Files(QObject):
    batch_opened = Signal(object)

    def __init__(self, window: QWidget, settings: QSettings, recovery: Path) -> None:
        """`recovery` is shared by all windows. Each has a folder in it, which it locks while it lives."""
        super().__init__(window)
        self._window, self._settings, self._recovery = window, settings, recovery
        place = recovery / secrets.token_hex(6)
        with contextlib.suppress(OSError):
            recovery.mkdir(parents=True, exist_ok=True)
        self._lock = _lock_of(place)
        self._lock.tryLock(0)
        self.session = Session(place)

    def open(self, path: Path | None) -> None:
        if path and is_batch_output(path):
            self._remember("recent", path.absolute(), _RECENT)
            self.batch_opened.emit(path.absolute())
        elif path and self.may_leave():
            self.session.open(path, self._remembered("heads"))

    def open_in_batch(self, head: Path, folder: Path) -> None:
        """Corrections to another head of a batch are saved without a question, to keep the review moving."""
        document = self.session.document
        if document.modified and document.folder and gui_work.batch_of(document.folder):
            self.save_now()
        if self.may_leave():
            self.session.open_in_batch(head, folder)

    def choose_file(self) -> None:
        self.open(dialogs.choose_file(self._window, self._last_place()))

    def choose_folder(self) -> None:
        self.open(dialogs.choose_folder(self._window, self._last_place()))

    def find_head(self) -> None:
        document = self.session.document
        if head := dialogs.choose_head(self._window, self._last_place(), document.tags.input_name):
            self.session.open_head(head, document.folder)

    def save(self) -> None:
        """Clicks that give no rig yet need no folder: they go beside the head."""
        document = self.session.document
        if document.folder or (document.rig is None and not self.session.fitting):
            self.session.save(document.folder)
        else:
            self.save_as()

    def save_as(self) -> None:
        document = self.session.document
        usual = usual_folder(document.head.path) if document.head else self._last_place() / "rig"
        if (folder := dialogs.choose_destination(self._window, document.folder or usual)) is None:
            return
        question = f"{folder} already holds a rig or its tags. Replace them?"
        taken = folder != document.folder and gui_work.holds_work(folder)
        if not taken or dialogs.ask(self._window, question, Button.Yes | Button.No, Button.No) == Button.Yes:
            self.session.save(folder)

    def may_leave(self) -> bool:
        """Ask about unsaved work, and save it if so told. False if the user wants to stay, or saving failed."""
        if self.session.saving:
            self._wait()
        document = self.session.document
        if not document.modified:
            return True
        question = (
            f"Save the rig of {document.tags.input_name}, with your changes? The head's own file is left as it is."
        )
        answer = dialogs.ask(self._window, question, Button.Save | Button.Discard | Button.Cancel, Button.Save)
        if answer == Button.Save:
            self.save_now()
        return answer == Button.Discard or not document.modified

    def offer_recovery(self) -> bool:
        """Offer the unsaved work of windows that crashed. True if the user takes one up."""
        for place in gui_work.unsaved_places(self._recovery):
            if not (lock := _lock_of(place)).tryLock(0):
                continue
            try:
                work = gui_work.read_unsaved(place)
                question = f"autorig stopped with unsaved changes to {work.head}. Recover them?"
                answer = dialogs.ask(self._window, question, Button.Yes | Button.Discard | Button.Cancel, Button.Yes)
                if answer == Button.Yes:
                    self.session.recover(work)
                    self._wait(opening_only=True)
                recovered = answer == Button.Yes and self.session.document.tags == work.tags
                if recovered or answer == Button.Discard:
                    gui_work.drop_unsaved(place)
                if recovered:
                    return True
            except AutorigError as error:
                question = f"{error}\nDiscard this unsaved work?"
                if dialogs.ask(self._window, question, Button.Discard | Button.Cancel, Button.Cancel) == Button.Discard:
                    gui_work.drop_unsaved(place)
            finally:
                lock.unlock()
        return False

    def remember_document(self) -> None:
        document = self.session.document
        if document.head:
            self._remember("heads", document.head.path, _HEADS)
        path = document.folder or (document.head.path if document.head else None)
        if path and not gui_work.batch_of(path):
            self._remember("recent", path, _RECENT)

    def list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._remembered("recent"):
            menu.addAction(str(path).replace("&", "&&")).triggered.connect(partial(self._open_recent, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def close(self) -> None:
        self.session.close()
        self._lock.unlock()

    def _open_recent(self, path: Path, checked: bool = False) -> None:
        self.open(path)

    def save_now(self) -> None:
        self.save()
        if self.session.saving:
            self._wait()

    def _wait(self, *, opening_only: bool = False) -> None:
        with kit.busy():
            self.session.worker.finish(started_too=not opening_only)

    def _last_place(self) -> Path:
        return next((path.parent for path in self._remembered("recent")), Path.cwd())

    def _remembered(self, key: str) -> list[Path]:
        stored = self._settings.value(key)
        return [Path(str(text)) for text in (stored if isinstance(stored, list) else [stored]) if text]

    def _remember(self, key: str, path: Path, most: int) -> None:
        self._settings.setValue(key, [str(each) for each in dict.fromkeys([path, *self._remembered(key)])][:most])


def _lock_of(place: Path) -> QLockFile:
    lock = QLockFile(f"{place}.lock")
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock
