from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from autorig_gui.widgets.play_panel import PlayPanel
from tests.formats.sample_rig import sample_rig
from tests.gui.play_fakes import FakeDevice, write_clip, write_sound

pytestmark = pytest.mark.slow
LEFT = Qt.MouseButton.LeftButton
RIG = sample_rig()


@pytest.fixture
def panel(qtbot):
    panel = PlayPanel(device=FakeDevice())
    qtbot.addWidget(panel)
    panel.poses = []
    panel.posed.connect(panel.poses.append)
    panel.set_rig(RIG)
    panel.resize(280, 600)
    with qtbot.waitExposed(panel):
        panel.show()
    return panel


def row(panel, name):
    return next(row for page in panel.pages for row in page.rows.values() if row.control.name == name)


def shows(qtbot, panel, vertices):
    def check():
        last = panel.poses[-1]
        assert last is None if vertices is None else last is not None and np.allclose(last, vertices)

    qtbot.waitUntil(check)


def drag_from_start(slider, share):
    middle = slider.height() // 2
    end = QPoint(round(share * slider.width()), middle)
    QTest.mousePress(slider, LEFT, pos=QPoint(5, middle))
    QTest.mouseMove(slider, end)
    QTest.mouseRelease(slider, LEFT, pos=end)


def test_dragging_typing_and_resetting(qtbot, panel):
    jaw = row(panel, "open_jaw")
    QTest.mouseClick(panel.follow, LEFT, pos=QPoint(6, panel.follow.height() // 2))
    with qtbot.waitSignal(panel.fap_chosen, check_params_cb=lambda number: number == 3):
        drag_from_start(jaw.slider, 0.5)
    assert 400 < jaw.number.value() < 700
    shows(qtbot, panel, RIG.pose({3: jaw.number.value()}))

    jaw.number.selectAll()
    QTest.keyClicks(jaw.number, "123")
    QTest.keyClick(jaw.number, Qt.Key.Key_Return)
    assert jaw.slider.value() == 123
    shows(qtbot, panel, RIG.pose({3: 123}))

    QTest.mouseClick(jaw.zero, LEFT)
    shows(qtbot, panel, None)


def test_a_burst_of_changes_gives_one_pose(qtbot, panel):
    panel.poses.clear()
    with qtbot.waitSignal(panel.posed):
        for value in range(50):
            row(panel, "raise_nose").slider.setValue(value)
    assert len(panel.poses) == 1
    shows(qtbot, panel, RIG.pose({63: 49}))


def test_a_refit_keeps_the_sliders_and_reset_clears_them(qtbot, panel):
    nose = row(panel, "raise_nose")
    QTest.keyClick(nose.slider, Qt.Key.Key_End)
    refitted = replace(RIG, mesh=RIG.mesh.moved(RIG.vertices + 1))
    panel.set_rig(None)
    assert not nose.isEnabled()
    panel.set_rig(refitted)
    shows(qtbot, panel, refitted.pose({63: nose.control.high}))
    assert not row(panel, "raise_l_ear").isEnabled()
    QTest.mouseClick(panel.reset_button, LEFT)
    shows(qtbot, panel, None)
    assert nose.number.value() == nose.slider.value() == 0


def test_the_filter_finds_an_expression_on_another_tab(qtbot, panel, template_rig):
    panel.set_rig(template_rig)
    QTest.keyClicks(panel.search, "joy")
    assert [each.control.label for page in panel.pages for each in page.rows.values() if each.isVisible()] == ["Joy"]
    QTest.mouseClick(row(panel, "expression_joy").name, LEFT)
    shows(qtbot, panel, template_rig.pose({2: "joy"}))


def test_no_tab_needs_scrolling_sideways_in_a_narrow_dock(qtbot, panel):
    panel.resize(panel.minimumSizeHint().width(), 600)
    for page in panel.pages:
        panel.tabs.setCurrentWidget(page)
        qtbot.waitUntil(lambda page=page: page.horizontalScrollBar().maximum() == 0)


def test_a_clip_plays_by_its_sound_and_can_be_scrubbed(qtbot, panel, tmp_path, monkeypatch):
    names = [write_clip(tmp_path / "brow.fap"), write_sound(tmp_path / "brow.wav", 2)]
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *arguments: (str(names.pop(0)), ""))
    bar, device = panel.bar, panel.timeline.device
    for button in (bar.open_button, bar.sound_button, bar.play_button):
        QTest.mouseClick(button, LEFT)
    drag_from_start(bar.scrubber, 0.25)
    assert device.starts == [0, pytest.approx(0.5, abs=0.1)]
    device.heard = 1.5
    qtbot.waitUntil(lambda: bar.scrubber.value() == 1500)
    shows(qtbot, panel, RIG.pose({31: 150}))
    QTest.mouseClick(bar.play_button, LEFT)
    assert not device.sounding
    QTest.keyClick(bar.scrubber, Qt.Key.Key_Right)
    shows(qtbot, panel, RIG.pose({31: 154}))
    QTest.mouseClick(bar.stop_button, LEFT)
    shows(qtbot, panel, None)


def test_with_no_device_it_plays_and_says_so(qtbot, panel, tmp_path):
    panel.timeline.device.missing = True
    panel.open_clip(write_clip(tmp_path / "brow.fap"), write_sound(tmp_path / "brow.wav", 2))
    QTest.mouseClick(panel.bar.play_button, LEFT)
    qtbot.waitUntil(lambda: panel.bar.scrubber.value() > 0)
    assert panel.bar.note.isVisible()
    assert "no sound device" in panel.bar.note.text()


def test_a_bad_clip_changes_nothing(qtbot, panel, tmp_path):
    panel.open_clip(write_clip(tmp_path / "brow.fap"))
    panel.bar.scrubber.setValue(1000)
    (tmp_path / "bad.fap").write_text("not a stream")
    with qtbot.waitSignal(panel.failed) as failure:
        panel.open_clip(tmp_path / "bad.fap")
    assert "bad.fap" in failure.args[0]
    assert (panel.bar.title.text(), panel.bar.scrubber.value()) == ("brow.fap", 1000)
    shows(qtbot, panel, RIG.pose({31: 100}))


def test_a_clip_that_needs_missing_shapes_fails_once(qtbot, panel, tmp_path):
    failures = []
    panel.failed.connect(failures.append)
    (tmp_path / "say.pho").write_text("m 200\na 200\n")
    panel.open_clip(tmp_path / "say.pho")
    QTest.mouseClick(panel.bar.play_button, LEFT)
    qtbot.waitUntil(lambda: not panel.timeline.playing)
    shows(qtbot, panel, None)
    assert ["has no shape" in failure for failure in failures] == [True]
