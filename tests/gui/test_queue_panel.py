import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction, QTextDocument
from PySide6.QtTest import QTest

import autorig
from autorig.batch.publish import publish
from autorig.formats.batch.summary import Entry, write_summaries
from autorig_gui.widgets import head_list
from autorig_gui.widgets.queue_panel import QueuePanel
from autorig_gui.widgets.window import Window
from tests.batch.libraries import record, stored_batch, summary

pytestmark = pytest.mark.slow
LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
MARKUP = "<b>bold</b> &amp; <img src=x>"


@pytest.fixture
def out(tmp_path):
    heads = [record("bad.obj", "failed", "no face"), record("a.obj", "review", MARKUP, "the jaw")]
    publish(stored_batch(tmp_path / "out", [*heads, record("b.obj", "review", "the lips"), record("c.obj")]))
    return tmp_path / "out"


@pytest.fixture
def panel(qtbot, out):
    panel = QueuePanel()
    qtbot.addWidget(panel)
    panel.opened = []
    panel.open_requested.connect(lambda head, rig: panel.opened.append(rig.name))
    panel.open_batch(out)
    panel.resize(280, 700)
    with qtbot.waitActive(panel):
        panel.show()
        panel.activateWindow()
    return panel


def click_row(panel, row):
    QTest.mouseClick(panel.heads.viewport(), LEFT, pos=panel.heads.visualRect(panel.model.index(row)).center())


def written(qtbot, panel):
    qtbot.waitUntil(lambda: not panel.review.writing, timeout=60_000)
    return summary(panel.review.out)


def test_keys_accept_and_go_on(qtbot, panel):
    assert panel.progress.text().startswith("3 of 4 left")
    QTest.keyClick(panel.heads, Qt.Key.Key_Return, CONTROL)
    QTest.keyClick(panel.search, Qt.Key.Key_Down, CONTROL)
    QTest.keyClick(panel.heads, Qt.Key.Key_Up, CONTROL)
    assert panel.opened == ["a", "b", "c", "b"]
    assert [name for name, row in written(qtbot, panel).items() if row["accepted"]] == ["a.obj"]
    assert panel.progress.text().startswith("2 of 4 left")

    click_row(panel, 1)
    QTest.mouseClick(panel.buttons[panel.accept_action], LEFT)
    assert not written(qtbot, panel)["a.obj"]["accepted"]


def test_a_filtered_list_shrinks_without_skipping_a_head(qtbot, panel):
    QTest.keyClick(panel.which, Qt.Key.Key_Down)
    QTest.keyClick(panel.heads, Qt.Key.Key_Return, CONTROL)
    written(qtbot, panel)
    assert [entry.name for entry in panel.model.entries] == ["bad.obj", "b.obj"]
    assert (panel.current.name, panel.opened) == ("b.obj", ["a", "b"])


def test_heads_that_are_scrolled_past_stay_shut(qtbot, panel):
    with qtbot.waitSignal(panel.open_requested):
        QTest.keyClick(panel.heads, Qt.Key.Key_End)
    assert panel.opened == ["a", "c"]


def test_a_failed_head_is_corrected_saved_and_then_accepted(qtbot, panel, out, template_rig):
    click_row(panel, 0)
    assert (panel.opened, panel.accept_action.isEnabled()) == (["a", "bad"], False)
    with qtbot.waitSignals([panel.open_requested, panel.correct_requested], order="strict"):
        QTest.keyClick(panel.search, Qt.Key.Key_K, CONTROL)
    autorig.save(template_rig, out / "bad")
    panel.rig_saved(out / "bad")
    assert written(qtbot, panel)["bad.obj"]["status"] == panel.current.status == template_rig.status
    assert not head_list._thumbnail(panel.current.thumbnails[0], 64).isNull()

    QTest.keyClick(panel.heads, Qt.Key.Key_Return, CONTROL)
    panel.rig_saved(out / "bad")  # as when the window saves the last corrections on leaving
    assert written(qtbot, panel)["bad.obj"]["accepted"]


def test_the_highlight_follows_what_the_window_opens(panel, out, tmp_path):
    panel.rig_opened(tmp_path / "elsewhere")
    assert (panel.current, panel.accept_action.isEnabled()) == (None, False)
    panel.rig_opened(out / "b")
    assert (panel.current.name, panel.opened) == ("b.obj", ["a"])


def test_no_key_is_also_one_of_the_window(qtbot, tmp_path):
    window = Window(QSettings(str(tmp_path / "gui.ini"), QSettings.Format.IniFormat), tmp_path / "recovery")
    qtbot.addWidget(window)
    keys = [key for action in window.findChildren(QAction) for key in action.shortcuts()]
    assert {keys.count(key) for action in window.queue.actions() for key in action.shortcuts()} == {1}


def test_markup_stays_text(panel):
    assert MARKUP in panel.details.toPlainText()
    tooltip = QTextDocument()
    tooltip.setHtml(panel.model.index(1).data(Qt.ItemDataRole.ToolTipRole))
    assert MARKUP in tooltip.toPlainText()


def test_a_bad_folder_leaves_the_queue(qtbot, panel, tmp_path):
    with qtbot.waitSignal(panel.failed):
        panel.open_batch(tmp_path)
    assert (panel.model.rowCount(), panel.current.name) == (4, "a.obj")


def test_of_5000_heads_only_those_in_view_are_read(panel, out, monkeypatch):
    blank = {"input": out, "rig": out / "rig", "status": "ok", "reasons": (), "notes": (), "figures": {}}
    write_summaries(out, [Entry(name=f"{n}", thumbnails=(out / f"{n}",), accepted=False, **blank) for n in range(5000)])
    asked, read = set(), head_list._thumbnail
    monkeypatch.setattr(head_list, "_thumbnail", lambda path, pixels: asked.add(path) or read(path, pixels))
    panel.open_batch(out)
    panel.grab()
    assert panel.model.rowCount() == 5000
    assert 0 < len(asked) < 20
    QTest.keyClicks(panel.search, "4999")
    assert panel.model.rowCount() == 1


def test_a_rejected_head_is_no_longer_left_to_do(qtbot, panel):
    QTest.keyClick(panel.heads, Qt.Key.Key_R, CONTROL)
    assert [name for name, row in written(qtbot, panel).items() if row.get("rejected")] == ["a.obj"]
    assert panel.opened == ["a", "b"] and panel.progress.text().startswith("2 of 4 left")


def test_a_rescued_head_is_saved_by_accepting_it(qtbot, panel, out, template_rig):
    click_row(panel, 0)
    panel.show_rescued(True)
    panel.save_wanted.connect(lambda: (autorig.save(template_rig, out / "bad"), panel.rig_saved(out / "bad")))
    QTest.mouseClick(panel.buttons[panel.accept_action], LEFT)
    assert written(qtbot, panel)["bad.obj"]["accepted"]
