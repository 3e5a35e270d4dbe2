"""Runs autorig, says yes to its window's questions, and ends once the title or a list shows the first argument."""

import os
import runpy
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractItemView, QApplication, QMessageBox

AWAITED = sys.argv.pop(1)
run_events = QApplication.exec


def look():
    texts = []
    for widget in QApplication.allWidgets():
        if not widget.isVisible():
            continue
        if isinstance(widget, QMessageBox):
            (widget.button(QMessageBox.StandardButton.Yes) or widget.buttons()[0]).click()
        elif isinstance(widget, QAbstractItemView) and (model := widget.model()):
            texts += [str(model.index(row, 0).data()) for row in range(model.rowCount())]
        elif widget.isWindow():
            texts.append(widget.windowTitle().replace("[*]", "*" * widget.isWindowModified()))
    if shown := next((text for text in texts if AWAITED in text), None):
        os.write(1, shown.encode())
        os._exit(0)


def watched(application):
    timer = QTimer(interval=100, timeout=look)
    timer.start()
    QTimer.singleShot(120_000, lambda: os._exit(3))
    return run_events()


QApplication.exec = watched
runpy.run_module("autorig", run_name="__main__")
