"""The Qt application round the window."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QSettings, QStandardPaths, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from autorig.stage.show import Show
from autorig_gui.session import message_of
from autorig_gui.widgets import dialogs
from autorig_gui.widgets.stage_window import StageWindow
from autorig_gui.widgets.window import Window


def run(path: Path | Show | None, give_up: Callable[[str], None]) -> None:
    """`give_up` gets Qt's first warning if it cannot open a window, and must not return."""
    warnings: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str) -> None:
        warnings.append(message.splitlines()[0].rstrip(". ") if message else "")
        if kind == QtMsgType.QtFatalMsg:
            give_up(warnings[0])

    qInstallMessageHandler(listen)
    try:
        application = QApplication(["autorig"])
        application.setApplicationName("autorig")
        application.setStyle("Fusion")
        settings = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "autorig", "gui")
        data = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
        window = StageWindow(path) if isinstance(path, Show) else Window(settings, data / "recovery")
    finally:
        qInstallMessageHandler(None)
    complaining = False

    def unexpected(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        """One dialog at a time, since a fault in painting comes again behind it."""
        nonlocal complaining
        sys.__excepthook__(kind, error, traceback)
        if not complaining:
            complaining = True
            dialogs.complain(window, f"{message_of(error)}\nYour work is still open.")
            complaining = False

    sys.excepthook = unexpected
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # unsaved work is offered at the next start
    window.show()
    if isinstance(window, Window) and not isinstance(path, Show):
        files, wanted = window.files, path
        QTimer.singleShot(0, window, lambda: None if files.offer_recovery() else files.open(wanted))
    application.exec()
