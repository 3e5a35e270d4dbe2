"""Keeps the open document fitted, saved and recoverable. Slow work runs on the worker; all else on one thread."""

import contextlib
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from autorig.arrays import Floats
from autorig.errors import AutorigError, InputError, NoFaceError
from autorig.formats import gui_work
from autorig.formats.files.keeping import telling
from autorig.formats.gui_work import Unsaved
from autorig.formats.rig_folder import save_rig
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.rig.record import Rig, Tags
from autorig_gui import opening
from autorig_gui.document import Document
from autorig_gui.figures import FARTHEST, template_distances
from autorig_gui.fitter import Fitter
from autorig_gui.head import Head
from autorig_gui.worker import Job, Progress, Worker

_RIGS_KEPT = 6  # so that undo and redo need no fit


class Session:
    def __init__(self, recovery: Path) -> None:
        """`recovery` is a folder of this session's own, for a copy of unsaved work."""
        self.worker = Worker()
        self.document = Document(None, Tags())
        self.needs_clicks = False  # no face was found, or the user has taken the clicks away
        self.problem: Exception | None = None  # why the tags give no rig
        self.on_open: Callable[[], None] = lambda: None
        self.on_change: Callable[[], None] = lambda: None
        self.on_save: Callable[[Path], None] = lambda written: None
        self.on_error: Callable[[str], None] = lambda message: None
        self._recovery = recovery
        self._rigs: deque[Rig] = deque(maxlen=_RIGS_KEPT)
        self._fitter = Fitter(self.document)
        self._fitting: Job | None = None
        self._opening: Job | None = None
        self._saving: Job | None = None
        self._stored: Rig | None = None
        self._distances: tuple[Rig, Floats | None] | None = None

    @property
    def fitting(self) -> bool:
        return self._fitting in self.worker.jobs

    @property
    def can_fit(self) -> bool:
        """Not once all clicks of a landmark file are gone: the command line would take them again."""
        head = self.document.head
        return head is not None and bool(self.document.tags.landmarks or not head.tags.landmarks)

    @property
    def saving(self) -> bool:
        return self._saving in self.worker.jobs

    @property
    def stored(self) -> bool:
        """Whether the rig on show is the one in the document's folder."""
        return self.document.rig is self._stored

    def open(self, path: Path, remembered: Sequence[Path] = ()) -> None:
        """The open document stays until the new one has been read."""
        self._open(path, lambda: opening.open_path(path.absolute(), remembered))

    def open_head(self, head: Path, folder: Path | None) -> None:
        self._open(head, lambda: opening.open_head(Head.read(head.absolute()), folder))

    def open_in_batch(self, head: Path, folder: Path) -> None:
        """A head that cannot be read leaves the view empty, lest the one before is taken for it."""
        self._open(head, lambda: opening.open_in_batch(head, folder), Document(None, Tags(), None, folder))

    def recover(self, work: Unsaved) -> None:
        self._open(work.head, lambda: opening.open_unsaved(work))

    def fit(self) -> None:
        """Bring the rig up to date with the tags. A fit of earlier tags is dropped."""
        document, tags = self.document, self.document.tags
        self._stop(self._fitting)
        self.problem, document.sketch = None, None
        if document.head and not document.fitted:
            if rig := next((rig for rig in self._rigs if rig.tags == tags), None):
                self._fitted(rig)
            else:
                document.sketch = self._fitter.sketch(tags)
                self._fitting = self.worker.start(
                    "Fitting", partial(self._fitter.fit, tags), self._fitted, self._not_fitted
                )
        self.on_change()

    def cancel(self) -> None:
        self.worker.cancel()
        self.document.sketch = None
        self.on_change()

    def save(self, folder: Path | None) -> None:
        """Save the rig of the present tags, or the tags alone if they give none. Only that may lack a `folder`."""
        document, tags, head = self.document, self.document.tags, self.document.head
        earlier, fit = document.built, None if self._waits_for_clicks() or not head else self._fitter.fit
        saved, kept = document.saved, list[str]()
        running = self._fitting if self.fitting else None
        if running:
            running.cancellable = False  # a later edit must not stop it

        def work(progress: Progress) -> tuple[Rig | None, Path]:
            rig = earlier if earlier and earlier.tags == tags else None
            with contextlib.suppress(Exception):  # however the fit fails, the tags are saved
                if rig is None and fit and folder:
                    rig = running.future.result() if running else fit(tags, progress)
            progress("Saving")
            with telling(kept.append):
                return rig, _store(rig, earlier, tags, head, folder, saved=saved)

        def done(result: tuple[Rig | None, Path]) -> None:
            self._stored, written = result
            if self._stored and document is self.document:
                self._fitted(self._stored)
            document.saved, document.folder = tags, folder or document.folder
            self._keep_recoverable()
            self.on_save(written)
            if kept:
                self.on_error("\n".join(kept))
            self.on_change()

        self._saving = self.worker.start("Saving", work, done, self._failed, cancellable=False)
        self.on_change()

    def distances(self) -> Floats | None:
        """(V,) from the scan to the fitted template, as a share of FARTHEST. None until they have been measured."""
        rig, head = self.document.rig, self.document.head
        if rig is None or rig.template_shape is None:
            return None
        if self._distances is None or self._distances[0] is not rig:

            def done(distances: Floats) -> None:
                self._distances = rig, distances / FARTHEST
                self.on_change()

            self.worker.start(
                "Measuring", lambda _: template_distances(rig, head), done, self._failed, cancellable=False
            )
            self._distances = rig, None
        return self._distances[1]

    def close(self) -> None:
        """End on purpose, so that nothing is left to recover."""
        self.worker.close()
        gui_work.drop_unsaved(self._recovery)

    def _open(self, path: Path, read: Callable[[], Document], otherwise: Document | None = None) -> None:
        self._stop(self._opening)
        self._stop(self._fitting)
        self._opening = self.worker.start(
            f"Reading {path.name}", lambda _: read(), self._opened, partial(self._not_opened, otherwise)
        )
        self.on_change()

    def _opened(self, document: Document) -> None:
        self.document, self.needs_clicks = document, False
        self._stored = document.rig
        self._rigs.clear()
        self._fitter = Fitter(document)
        self._rigs.extend([document.rig] if document.rig else [])
        document.on_edit = self._edited
        self._keep_recoverable()
        self.on_open()
        self.fit()

    def _not_opened(self, otherwise: Document | None, error: Exception) -> None:
        if otherwise:
            self._opened(otherwise)
        elif not self._waits_for_clicks():
            self.fit()  # the one that made way
        self._failed(error)

    def _edited(self) -> None:
        self._stop(self._opening)  # it would replace this edit unasked
        self._keep_recoverable()
        self.needs_clicks |= not self.can_fit
        if not self._waits_for_clicks():
            self.fit()
            return
        self._stop(self._fitting)
        self._await_clicks()

    def _waits_for_clicks(self) -> bool:
        tags = self.document.tags
        too_few = len(tags.landmarks) < len(FIVE_CLICKS)
        return self.needs_clicks and too_few and not any(rig.tags == tags for rig in self._rigs)

    def _await_clicks(self) -> None:
        tags = self.document.tags
        self.needs_clicks, self.problem, self.document.sketch = True, None, None
        if not tags.corrected:
            self.document.rig = None
        self.on_change()

    def _fitted(self, rig: Rig) -> None:
        if rig not in self._rigs:
            self._rigs.append(rig)
        if rig.tags == self.document.tags:
            self.document.rig, self.needs_clicks, self.problem = rig, False, None
        self.on_change()

    def _not_fitted(self, error: Exception) -> None:
        self.document.sketch = None
        if isinstance(error, NoFaceError):
            self._await_clicks()
            if head := self.document.head:  # ready by the first click
                self.worker.start("Finding the midline", lambda _: head.symmetry, lambda _: None, self._failed)
        else:
            self.problem = error
            self.on_change()

    def _failed(self, error: Exception) -> None:
        self.on_change()
        self.on_error(message_of(error))

    def _keep_recoverable(self) -> None:
        document = self.document
        if document.head and document.modified:
            with contextlib.suppress(AutorigError):  # a full disk must not stop the editing
                gui_work.write_unsaved(Unsaved(document.head.path, document.folder, document.tags), self._recovery)
        else:
            gui_work.drop_unsaved(self._recovery)

    @staticmethod
    def _stop(job: Job | None) -> None:
        if job and job.cancellable:
            job.cancelled = True


def message_of(error: BaseException) -> str:
    if isinstance(error, NoFaceError):
        return f"{error.args[0]} Click the five points that the guide shows."
    return str(error) if isinstance(error, AutorigError) else f"Unexpected {type(error).__name__}: {error}"


def _store(
    rig: Rig | None, earlier: Rig | None, tags: Tags, head: Head | None, folder: Path | None, *, saved: Tags
) -> Path:
    """The rig folder, or the file of tags if they give no rig. The `earlier` rig then keeps them company."""
    if folder is None:
        if head is None or not tags.landmarks:
            raise AutorigError("There is nothing to save yet. Click a point first.")
        return gui_work.store_clicks(tags, head.path)
    if head and head.path.resolve() == (folder / "head.obj").resolve():
        raise InputError(f"{head.path}: the rig would replace its own input. Choose another folder.")
    if kept := rig or earlier:
        save_rig(replace(kept, tags=tags), folder, edited=saved)
    return folder if rig else gui_work.store_tags(tags, folder, edited=saved)
