"""The stage's window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from autorig.stage.show import Setup, running
from autorig_gui.widgets.stage_window import StageWindow

pytestmark = pytest.mark.slow


def test_the_panel_directs_through_the_protocol(qtbot, template_rig, tmp_path):
    with running({"ann": template_rig, "bob": template_rig}, Setup(record=tmp_path / "a.take")) as show:
        window = StageWindow(show)
        qtbot.addWidget(window)
        window.show()
        window.panel.actor.setCurrentText("bob")
        QTest.keyClicks(window.panel.text, "Hello there")
        QTest.mouseClick(window.panel.buttons["Say"], Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: bool(show.scene.told("bob")["shapes"]), timeout=30_000)
        window.grab().save(str(tmp_path / "stage.png"))
        wide = window.canvas.camera.span
        QTest.mouseClick(window.panel.buttons["Cut"], Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: window.canvas.camera.span < wide, timeout=30_000)
        window.close()
    assert '"do": "say", "actor": "bob"' in (tmp_path / "a.take").read_text()
