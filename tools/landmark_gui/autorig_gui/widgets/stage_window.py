"""The stage in a window: the scene, heard and seen, beside the director's panel."""

import json
import time
from contextlib import suppress
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow

from autorig.errors import AutorigError
from autorig.stage.scene import TICKS
from autorig.stage.server import Client
from autorig.stage.show import Show
from autorig_gui.figures import Figure
from autorig_gui.play.speaker import Device, Speaker
from autorig_gui.widgets import kit
from autorig_gui.widgets.canvas import Canvas
from autorig_gui.widgets.director_panel import DirectorPanel


class StageWindow(QMainWindow):
    """The sound is the clock. Without a sound device, the wall clock is."""

    def __init__(self, show: Show, device: Device | None = None) -> None:
        super().__init__()
        self._show, self._device = show, device or Speaker()
        self._client = Client(None, trusted=True)
        show.server.clients.append(self._client)
        self.canvas, self.panel = Canvas(), DirectorPanel(show.scene, self._ask, has_trackers=bool(show.trackers))
        self.setWindowTitle(f"autorig stage \N{EN DASH} port {show.server.port}")
        self.setCentralWidget(self.canvas)
        dock = QDockWidget("Director", self)
        dock.setWidget(self.panel)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        self.resize(1200, 760)
        self._sounding, self._seconds, self._ticked, self._view = False, 0.0, time.monotonic(), [0.0]
        with suppress(AutorigError):
            self._device.start(show.scene, 0)
            self._sounding = True
        self._ticks = kit.timer(self, 1000 // TICKS, self._tick)
        self._ticks.start()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._ticks.stop()
        self._device.stop()

    def _ask(self, request: dict[str, Any]) -> None:
        self._client.unread += json.dumps(request).encode() + b"\n"

    def _tick(self) -> None:
        scene, now = self._show.scene, time.monotonic()
        heard = self._device.position() if self._sounding else None
        self._sounding = heard is not None
        self._seconds = self._seconds + now - self._ticked if heard is None else max(self._seconds, heard)
        self._ticked = now
        self._show.advance(self._seconds)
        for answer in map(json.loads, self._client.unsent.splitlines()):
            self.statusBar().showMessage(answer.get("error", ""))
        self._client.unsent.clear()
        view = scene.cameras.view(scene.time)
        if (
            numbers := [*view.centre.tolist(), view.height, view.yaw, view.pitch]
        ) != self._view:  # else the mouse has it
            self._view, self.canvas.home = numbers, (view.centre, view.height)
            self.canvas.look(view.yaw, view.pitch)
        self.canvas.show_figure(Figure(mesh=scene.mesh, posed=scene.vertices(), tint=scene.tint()))
        self.panel.show_cameras()
        if self._show.over:
            self.close()
