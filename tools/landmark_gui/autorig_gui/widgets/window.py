"""The main window: its panels, its status bar and its memory."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QDockWidget,
    QLabel,
    QMainWindow,
    QProgressBar,
    QPushButton,
    QTabWidget,
    QWidget,
)

from autorig.formats import gui_work
from autorig.formats.batch.state import is_batch_output
from autorig.formats.clips.by_ending import is_clip
from autorig.formats.meshes.endings import MESH_ENDINGS
from autorig.motion.clip import Clip
from autorig_gui.widgets import dialogs, kit
from autorig_gui.widgets.commands import Commands, chosen
from autorig_gui.widgets.editor import Editor
from autorig_gui.widgets.files import Files
from autorig_gui.widgets.outputs import Outputs
from autorig_gui.widgets.play_panel import PlayPanel
from autorig_gui.widgets.queue_panel import QueuePanel
from autorig_gui.widgets.theme import apply_theme

_LAYOUT = 2  # the version of the remembered layout; Qt ignores one of another version
_SMALLEST = QSize(900, 560)
_POLL = 30  # ms
_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Window(QMainWindow):
    def __init__(self, settings: QSettings, recovery: Path) -> None:
        super().__init__()
        self.settings = settings
        self.files = Files(self, settings, recovery)
        self.session = self.files.session
        self.commands = Commands(self)
        self.editor = Editor(self.session, self.commands, self)
        self.play, self.queue = PlayPanel(self), QueuePanel(self)
        self.outputs = Outputs(self, self.session)
        self._correcting = False  # the queue has asked for the doubtful points of a head that is still being opened
        self._lay_out()
        self._connect()
        self._restore()
        self.setAcceptDrops(True)
        self._polling = kit.timer(self, _POLL, self._poll)
        self._polling.start()
        self._refresh()
        self.editor.viewport.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self._polling.stop()
        self.play.reset()
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.setValue("layout", self.saveState(_LAYOUT))
        self.settings.sync()
        self.files.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = _dropped(event.mimeData())
        event.acceptProposedAction()
        QTimer.singleShot(0, self, lambda: self._take(path))  # a question must not hold up the file manager

    def _take(self, path: Path | None) -> None:
        """Whatever was dropped: a clip plays, a folder of heads starts a batch, and the rest is opened."""
        if path and path.is_file() and self.session.document.rig and is_clip(path):
            self._bring_up("Play")
            self.play.open_clip(path)
        elif path and path.is_dir() and not (gui_work.holds_work(path) or is_batch_output(path)):
            self.outputs.batch(path)
        else:
            self.files.open(path)

    def _speak(self, clip: Clip) -> None:
        self._bring_up("Play")
        self.play.bar.play_clip(clip)

    def complain(self, message: str) -> None:
        self._correcting = False
        dialogs.complain(self, message)

    def _lay_out(self) -> None:
        editor, middle = self.editor, QWidget()
        kit.fill(middle, editor.banner, editor.viewport, growing=editor.viewport, margin=0).setSpacing(0)
        self.setCentralWidget(middle)
        self.setTabPosition(_LEFT | _RIGHT, QTabWidget.TabPosition.North)
        self.docks: dict[str, QDockWidget] = {}
        for name, panel, side in (
            ("Batch", self.queue, _LEFT),
            ("Guide", editor.guide, _LEFT),
            ("Points", editor.points, _RIGHT),
            ("Parts", editor.parts, _RIGHT),
            ("Look", editor.look, _RIGHT),
            ("Play", self.play, _RIGHT),
        ):
            dock = self.docks[name] = QDockWidget(name, self)
            dock.setObjectName(name)
            dock.setWidget(panel)
            self.addDockWidget(side, dock)
            self.commands.panels.addAction(dock.toggleViewAction())
        for below, above in (("Batch", "Guide"), ("Points", "Parts"), ("Parts", "Look"), ("Look", "Play")):
            self.tabifyDockWidget(self.docks[below], self.docks[above])
        self.docks["Batch"].hide()
        self.docks["Points"].raise_()
        self.setMinimumSize(_SMALLEST)  # or Qt first makes room for all panels, as if they were not tabs
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 900)))
        self.resizeDocks([self.docks["Guide"], self.docks["Points"]], [280, 370], Qt.Orientation.Horizontal)
        self._first_layout = self.saveState(_LAYOUT)

        self.step = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.progress = QProgressBar(maximum=0, textVisible=False)
        self.progress.setFixedSize(140, 14)
        self.cancel = QPushButton("Cancel")
        self.cancel.setToolTip("Stop the fit. Your points stay.")
        self.statusBar().setFixedHeight(self.cancel.sizeHint().height() + 6)
        for widget in (self.step, self.progress, self.cancel):
            self.statusBar().addPermanentWidget(widget)

    def _connect(self) -> None:
        session, commands, editor, files = self.session, self.commands, self.editor, self.files
        session.on_open, session.on_change, session.on_save = self._opened, self._refresh, self._saved
        session.on_error = self.complain
        for action, slot in {
            commands.open: files.choose_file,
            commands.open_folder: files.choose_folder,
            commands.find_head: files.find_head,
            commands.save: files.save,
            commands.save_as: files.save_as,
            commands.export: self.outputs.export,
            commands.say: self.outputs.say,
            commands.batch: lambda: self.outputs.batch(dialogs.choose_library(self)),
            commands.quit: self.close,
            commands.help: lambda: dialogs.show_help(self),
            commands.reset_layout: self._reset_layout,
            **dict.fromkeys(commands.themes.values(), self._change_theme),
        }.items():
            action.triggered.connect(slot)
        commands.recent.aboutToShow.connect(lambda: files.list_recent(commands.recent))
        commands.click.toggled.connect(lambda on: self._bring_up("Guide") if on else None)
        self.cancel.clicked.connect(session.cancel)
        self.docks["Parts"].visibilityChanged.connect(
            lambda shown: None if shown else editor.parts.table.clearSelection()
        )
        self.docks["Look"].visibilityChanged.connect(editor.show_shapes)
        self.outputs.told.connect(self.statusBar().showMessage)
        self.outputs.spoken.connect(self._speak)
        self.outputs.batch_done.connect(files.open)
        self.queue.save_wanted.connect(files.save_now)
        editor.rig_changed.connect(self.play.set_rig)
        editor.rest_wanted.connect(self.play.reset)
        files.batch_opened.connect(self._open_batch)
        self.play.tinted.connect(editor.take_tint)
        self.play.posed.connect(editor.show_pose)
        self.play.fap_chosen.connect(editor.show_fap)
        self.play.failed.connect(self.complain)
        self.queue.open_requested.connect(files.open_in_batch)
        self.queue.correct_requested.connect(self._correct)
        self.queue.failed.connect(self.complain)
        self.addActions(self.queue.actions())  # their keys work while the guide covers the queue

    def _restore(self) -> None:
        geometry, layout = self.settings.value("geometry"), self.settings.value("layout")
        if isinstance(geometry, QByteArray) and isinstance(layout, QByteArray):
            self.restoreGeometry(geometry)
            self.restoreState(layout, _LAYOUT)
            self.docks["Batch"].hide()
        themes = self.commands.themes
        themes.get(str(self.settings.value("theme")), themes["System"]).trigger()

    def _change_theme(self) -> None:
        theme = chosen(self.commands.themes) or "System"
        self.settings.setValue("theme", theme)
        apply_theme(theme)

    def _reset_layout(self) -> None:
        self.restoreState(self._first_layout, _LAYOUT)
        self.docks["Batch"].setVisible(self.queue.review.out is not None)

    def _bring_up(self, name: str) -> None:
        self.docks[name].show()
        self.docks[name].raise_()

    def _open_batch(self, out: Path) -> None:
        self._bring_up("Batch")
        self.queue.open_batch(out)

    def _correct(self) -> None:
        self._correcting = True
        self._refresh()

    def _opened(self) -> None:
        self.files.remember_document()
        self.queue.rig_opened(self.session.document.folder)
        self.editor.start()

    def _saved(self, written: Path) -> None:
        self.files.remember_document()
        if folder := self.session.document.folder:
            self.queue.rig_saved(folder)
        what = "the rig" if written == folder else "your points, which give no rig yet,"
        self.statusBar().showMessage(f"Saved {what} in {written}")

    def _poll(self) -> None:
        self.session.worker.poll()
        self._show_progress()

    def _refresh(self) -> None:
        document = self.session.document
        name = document.tags.input_name or (document.folder.name if document.folder else "")
        self.setWindowTitle(f"{name}[*] \N{EN DASH} autorig" if name else "autorig[*]")
        if document.modified and not self.isWindowModified():
            self.statusBar().clearMessage()
        self.setWindowModified(document.modified)
        self.editor.refresh()
        self.queue.show_rescued(document.fitted and document.modified)
        self._show_progress()
        if self._correcting and not self.session.worker.jobs:
            self._correcting = False
            self._bring_up("Points")
            self.editor.viewport.setFocus()
            self.editor.next_doubtful()

    def _show_progress(self) -> None:
        jobs = self.session.worker.jobs
        self.step.setText(f"{jobs[0].step}..." if jobs else "")
        self.progress.setVisible(bool(jobs))
        self.cancel.setVisible(any(job.cancellable for job in jobs))


def _dropped(data: QMimeData) -> Path | None:
    """Of a mesh dropped together with its material and texture, the mesh."""
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    return max(paths, key=lambda path: path.suffix.lower() in MESH_ENDINGS, default=None)
