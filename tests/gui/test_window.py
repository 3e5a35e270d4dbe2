"""The real window, worked with the mouse and the keys."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider, QToolBar, QToolButton

import autorig
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import FIVE_CLICKS
from autorig_gui.vocabulary import title
from autorig_gui.widgets import dialogs
from autorig_gui.widgets.dialogs import Button
from autorig_gui.widgets.outputs import ExportDialog
from autorig_gui.widgets.window import Window
from tests.scans import in_input

pytestmark = pytest.mark.slow
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, CONTROL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier


class User:
    def __init__(self, qtbot, folder):
        self.qtbot, self.folder = qtbot, folder
        self.answers, self.complaints, self.windows = [], [], []

    def start(self):
        settings = QSettings(str(self.folder / "gui.ini"), QSettings.Format.IniFormat)
        self.window = Window(settings, self.folder / "recovery")
        self.windows.append(self.window)
        self.view, self.editor, self.commands = self.window.editor.viewport, self.window.editor, self.window.commands
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    @property
    def document(self):
        return self.window.session.document

    def wait(self):
        self.qtbot.wait(20)
        self.qtbot.waitUntil(lambda: not self.window.session.worker.jobs, timeout=180_000)
        self.qtbot.wait(20)

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(500, 400), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.wait()

    def press(self, key, modifier=PLAIN):
        QTest.keyClick(self.view, key, modifier)

    def tool(self, action):
        QTest.mouseClick(self.window.findChild(QToolBar).widgetForAction(action), LEFT)

    def pixel(self, position):
        return QPointF(*self.view.camera.project(position)[:2]).toPoint()

    def drag(self, start, across, down, button=LEFT):
        QTest.mousePress(self.view, button, pos=start)
        for share in (0.5, 1):
            QTest.mouseMove(self.view, start + QPoint(across, down) * share)
        QTest.mouseRelease(self.view, button, pos=start + QPoint(across, down))

    def picture(self):
        """(H, W, 3) as the screen shows it."""
        image = self.view.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def changed(before, after):
    return np.abs(before - after).max(2) > 40


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    user = User(qtbot, tmp_path)
    monkeypatch.setattr(dialogs, "ask", lambda *arguments: user.answers.pop(0))
    monkeypatch.setattr(dialogs, "complain", lambda parent, text: user.complaints.append(text))
    monkeypatch.setattr(dialogs, "choose_destination", lambda parent, suggested: suggested)
    user.start()
    yield user
    assert not user.answers and not user.complaints
    for window in user.windows:
        user.answers = [Button.Discard]
        window.close()
        window.deleteLater()


@pytest.fixture
def rigged(user, clicked_file, rig_folder):
    user.drop(shutil.copytree(rig_folder, clicked_file.with_name("scan_rig")))
    return user


def test_from_five_clicks_to_a_saved_and_reopened_rig(user, faceless_file, head, monkeypatch):
    empty = user.picture()
    monkeypatch.setattr(dialogs, "choose_file", lambda *arguments: faceless_file)
    user.press("o", CONTROL)
    user.wait()
    assert 0.15 < changed(empty, user.picture()).mean() < 0.8
    QTest.mouseClick(user.editor.guide.mirror, LEFT, pos=QPoint(8, 8))
    QTest.mouseClick(user.view, LEFT, pos=QPoint(3, 3))  # beside the head
    for point in FIVE_CLICKS:
        assert user.editor.guide.name.text() == title(point) and user.document.rig is None
        QTest.mouseClick(user.view, LEFT, pos=user.pixel(head.points[point]))
        assert np.linalg.norm(user.document.placed()[point] - head.points[point]) < 0.4
    assert user.window.progress.isVisible() and user.window.cancel.isVisible()
    user.wait()
    first, width = user.document.rig, user.editor.points.units["MW0"].text()
    assert user.document.fitted and not user.editor.clicking

    start = user.view.places()["8.3"].toPoint()
    user.drag(start, 14, 0)
    assert user.window.session.fitting and user.view.places()["8.3"].toPoint() == start + QPoint(14, 0)
    user.wait()
    assert user.editor.points.units["MW0"].text() != width
    assert user.editor.points.rows["8.3"].text(2) == "set by you"
    user.press("z", CONTROL)
    assert user.document.rig is first and user.view.places()["8.3"].toPoint() == start
    user.press("y", CONTROL)

    user.press("p")
    user.window.docks["Play"].raise_()
    rest = user.picture()
    slider = next(iter(user.window.play.pages[0].rows.values())).findChild(QSlider)
    QTest.mouseClick(slider, LEFT, pos=QPoint(slider.width() * 3 // 4, slider.height() // 2))
    user.wait()
    rows = np.nonzero(changed(rest, user.picture()))[0]
    assert len(rows) > 300 and np.median(rows) > user.pixel(head.points["9.3"]).y()  # the jaw opened

    user.press("s", CONTROL)
    user.wait()
    folder, pinned = faceless_file.with_name("scan_rig"), user.document.placed()["8.3"]
    rig = autorig.load(folder)
    assert set(rig.tags.landmarks) == set(FIVE_CLICKS) and list(rig.tags.points) == ["8.3"]
    assert np.linalg.norm(in_input(rig, rig.position("8.3")) - pinned) < 0.1
    assert np.allclose(autorig.fit(faceless_file, previous=folder).vertices, rig.vertices, atol=1e-4)
    assert user.window.close()

    user.start()
    user.commands.recent.aboutToShow.emit()
    user.commands.recent.actions()[0].trigger()
    user.wait()
    assert user.document.folder == folder and user.document.tags == rig.tags and not user.window.isWindowModified()
    at = user.pixel(pinned)
    red, green, blue = user.picture()[at.y(), at.x()]
    assert green > 200 and max(red, blue) < 140  # the mark of a point that the user has set


def test_orbit_pan_and_zoom_and_hidden_points(rigged):
    user, corner = rigged, QPoint(5, 5)
    nose = user.view.places()["9.3"]
    wheel = QWheelEvent(nose, nose, QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase(0), False)
    chin = user.view.places()["2.10"]
    QApplication.sendEvent(user.view, wheel)
    assert user.view.places()["9.3"].toPoint() == nose.toPoint() and user.view.places()["2.10"].y() > chin.y() + 20
    user.drag(corner, 40, 20, RIGHT)
    assert user.view.places()["9.3"].toPoint() == nose.toPoint() + QPoint(40, 20)
    user.press("1")
    user.drag(corner, 450, 0)  # to the back of the head
    assert not {"9.3", "3.5", "8.3", "2.2"} & user.view.places().keys()
    user.drag(user.pixel(user.document.positions()["9.3"]), 20, 0)
    assert not user.document.modified
    user.press("2")
    assert "10.5" in user.view.places() and "10.6" not in user.view.places()


def test_touching_lips_can_each_be_picked(rigged):
    middle = rigged.pixel(rigged.document.positions()["2.2"])
    for point, down in (("2.2", -7), ("2.3", 7), ("2.2", -7)):
        QTest.mouseClick(rigged.view, LEFT, pos=middle + QPoint(0, down))
        assert rigged.editor.selected == point
    assert not rigged.document.modified


def test_one_key_reaches_the_doubtful_and_inner_points_move_freely(rigged):
    rigged.press("n")
    assert rigged.editor.selected == rigged.document.doubtful()[0]
    points = rigged.editor.points
    points.tree.scrollToItem(points.rows["JAW_CENTER"])
    QTest.mouseClick(points.tree.viewport(), LEFT, pos=points.tree.visualItemRect(points.rows["JAW_CENTER"]).center())
    before = rigged.document.positions()["JAW_CENTER"]
    rigged.drag(rigged.view.places()["JAW_CENTER"].toPoint(), 0, 30)
    rigged.wait()
    shift = rigged.document.positions()["JAW_CENTER"] - before
    assert rigged.document.fitted and shift[1] == pytest.approx(-30 * rigged.view.camera.pixel, rel=0.05)
    assert abs(shift[0]) < 0.1


def test_each_look_changes_the_picture(rigged):
    commands, pictures = rigged.commands, [rigged.picture()]
    for action in (commands.styles["Clay"], commands.styles["Wireframe"], commands.styles["Texture"]):
        rigged.tool(action)
        pictures.append(rigged.picture())
    assert changed(pictures[0], pictures.pop()).mean() < 0.01
    for action in (*commands.overlays.values(), commands.themes["Dark"]):
        action.trigger()
        rigged.wait()
        pictures.append(rigged.picture())
    assert all(changed(one, other).mean() > 0.02 for index, one in enumerate(pictures) for other in pictures[:index])
    chin, brow = (rigged.pixel(rigged.document.positions()[point] + (0.6, 0.3, 0)) for point in ("2.10", "11.1"))
    assert np.ptp(pictures[-1][chin.y(), chin.x()]) > 100 > np.ptp(pictures[-1][brow.y(), brow.x()])  # the jaw's map


def test_a_role_is_chosen_in_the_table(rigged):
    rigged.window.docks["Parts"].raise_()
    ((group, choice),) = rigged.editor.parts.choices.items()
    QTest.keyClick(choice, Qt.Key.Key_Down)
    assert rigged.document.tags.parts == {group: Role.SKIN}
    QTest.mouseClick(rigged.window.cancel, LEFT)
    assert not rigged.window.session.fitting and rigged.commands.fit.isEnabled()
    rigged.press("z", CONTROL)
    assert choice.currentText() == "Automatic"


def test_unsaved_work_survives_a_bad_file_and_closing(rigged, tmp_path):
    rigged.drag(rigged.view.places()["4.3"].toPoint(), 0, -10)
    (tmp_path / "bad.obj").write_text("hello")
    rigged.answers = [Button.Discard, Button.Cancel, Button.Save]
    rigged.drop(tmp_path / "bad.obj")
    assert "bad.obj" in rigged.complaints.pop() and rigged.window.isWindowModified()
    assert not rigged.window.close()
    assert rigged.window.close()
    assert list(autorig.load(rigged.document.folder).tags.points) == ["4.3"]


def test_a_crashed_windows_work_is_offered_and_a_living_ones_is_not(rigged, tmp_path):
    rigged.drag(rigged.view.places()["4.3"].toPoint(), 0, -10)
    tags = rigged.document.tags
    rigged.window.session.cancel()
    rigged.start()
    assert not rigged.window.files.offer_recovery()
    (place,) = (path for path in (tmp_path / "recovery").iterdir() if path.is_dir())
    shutil.copytree(place, place.with_name("crashed"))
    rigged.answers = [Button.Yes]
    assert rigged.window.files.offer_recovery()
    assert rigged.document.tags == tags and rigged.window.isWindowModified()
    assert not place.with_name("crashed").exists()


def test_layout_and_theme_are_remembered(user):
    user.commands.themes["Dark"].trigger()
    user.window.docks["Guide"].close()
    user.window.close()
    user.start()
    assert user.commands.themes["Dark"].isChecked() and user.picture().mean() < 60
    assert user.window.docks["Guide"].isHidden()
    user.commands.reset_layout.trigger()
    assert user.window.docks["Guide"].isVisible()


def test_a_batchs_head_is_corrected_and_saved_on_going_on(user, clicked_file, tmp_path):
    for ending in (".obj", ".landmarks.json"):
        shutil.copy(clicked_file.with_suffix(ending), clicked_file.with_name(f"second{ending}"))
    out = tmp_path / "out"
    subprocess.run([sys.executable, "-m", "autorig", "batch", clicked_file.parent, "-o", out], capture_output=True)
    user.drop(out)
    folder = user.document.folder
    assert folder.parent == out and user.document.fitted
    user.press("k", CONTROL)
    assert user.editor.selected in user.document.doubtful()
    user.editor.go_to("4.3")
    user.drag(user.view.places()["4.3"].toPoint(), 0, -10)
    user.press(Qt.Key.Key_Return, CONTROL)
    user.wait()
    assert list(autorig.load(folder).tags.points) == ["4.3"] and user.document.folder not in (None, folder)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(
    ("platform", "message"), [(None, "no display"), ("xcb", "cannot open a window"), ("offscreen", "OpenGL 3.3")]
)
def test_without_a_display_or_opengl_the_message_is_short(platform, message, tmp_path):
    without = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in without}
    environment |= {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    environment |= {"QT_QPA_PLATFORM": platform} if platform else {}
    command = [sys.executable, "-m", "autorig", "gui"]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1 and message in ended.stderr and len(ended.stderr.splitlines()) <= 2


def test_a_look_a_strength_and_a_sculpt_outlast_a_moved_point_and_reach_an_export(rigged, tmp_path, monkeypatch):
    user, look = rigged, rigged.editor.look
    monkeypatch.setattr(dialogs, "choose_colour", lambda *arguments: "#3a6ea5")
    monkeypatch.setattr(dialogs, "ask_text", lambda *arguments: "fib")
    monkeypatch.setattr(dialogs, "choose_output", lambda *arguments: tmp_path / "web.glb")
    monkeypatch.setattr(ExportDialog, "exec", lambda dialog: dialog.format.setCurrentText("GLB for the web") or True)
    smile = user.document.rig.shapes["mouthSmileLeft"].offsets.max()
    user.window.docks["Look"].raise_()
    user.wait()
    before = user.picture()
    QTest.mouseClick(look.iris, LEFT)
    look.strength.selectAll()
    QTest.keyClicks(look.strength, "0.5\r")
    user.wait()
    assert changed(before, user.picture()).sum() > 200
    QTest.mouseClick(next(each for each in look.findChildren(QToolButton) if each.text() == "New…"), LEFT)
    user.drag(user.pixel(in_input(user.document.rig, user.document.rig.position("nose_tip"))), 0, -20)
    user.wait()
    user.window.grab().save(str(tmp_path / "look.png"))
    user.window.docks["Points"].raise_()
    user.wait()
    user.drag(user.view.places()["2.10"].toPoint(), 8, 0)
    user.wait()
    rig = user.document.rig
    assert user.document.fitted and "2.10" in rig.tags.points and rig.tags.look.iris == "#3a6ea5"
    assert rig.shapes["mouthSmileLeft"].offsets.max() == pytest.approx(smile / 2, rel=0.1)
    assert (rig.position("nose_tip", rig.pose(shapes={"fib": 1})) - rig.position("nose_tip"))[1] > 0.3
    assert "fib" in [control.name for control in user.window.play.pages[-1].rows]
    user.tool(user.commands.export)
    user.wait()
    assert b'"fib"' in (tmp_path / "web.glb").read_bytes()
    user.commands.say.trigger()
    user.wait()
    assert user.window.play.timeline.clip.phones and user.window.play.bar.phones.isVisible()


def test_a_dropped_clip_plays_and_a_dropped_folder_becomes_a_batch(rigged, head_file, tmp_path):
    (tmp_path / "smile.json").write_text('{"rate": 1, "names": ["mouthSmileLeft"], "frames": [[0], [1]]}')
    rigged.drop(tmp_path / "smile.json")
    rigged.qtbot.waitUntil(lambda: rigged.window.play.timeline.clip is not None)
    rigged.drop(shutil.copytree(head_file.parent, tmp_path / "library"))
    rigged.wait()
    assert rigged.document.folder.parent == tmp_path / "library_rigs" and rigged.document.fitted


def test_a_click_on_a_reason_shows_its_place(rigged):
    rig, reason = rigged.document.rig, "chin: it is doubtful"
    rigged.document.rig = replace(rig, reasons=(reason,), pointers={reason: (tuple(rig.position("chin")),)})
    rigged.editor.refresh()
    QTest.mouseClick(rigged.editor.banner.details.viewport(), LEFT, pos=QPoint(30, 6))
    assert (rigged.pixel(in_input(rig, rig.position("chin"))) - rigged.view.rect().center()).manhattanLength() < 5


def test_all_doubtful_points_are_kept_at_once(rigged):
    doubtful = rigged.document.doubtful()
    rigged.commands.confirm_all.trigger()
    rigged.wait()
    assert doubtful and rigged.document.fitted and set(rigged.document.tags.points) == set(doubtful)


def test_a_point_is_dragged_on_a_pose_that_stays_and_blush_shows(rigged):
    play, before = rigged.window.play, rigged.document.positions()["2.10"]
    rows = {control.name: row for page in play.pages for control, row in page.rows.items()}
    rows["jawOpen"].number.setValue(1)
    rigged.wait()
    start = rigged.view.places()["2.10"].toPoint()
    assert start.y() > rigged.pixel(before).y() + 20
    rigged.drag(start, 8, 0)
    rigged.wait()
    assert 0.1 < np.linalg.norm(rigged.document.placed()["2.10"] - before) < 0.8
    assert abs(rigged.view.places()["2.10"].y() - start.y()) < 8
    pale = rigged.picture()
    rows["blush"].number.setValue(1)
    rigged.wait()
    assert ((pale - rigged.picture())[..., 1] > 10).sum() > 2000


def test_the_window_opens_no_taller_than_it_asks_for(user):
    assert user.window.height() <= min(900, user.window.screen().availableSize().height())
