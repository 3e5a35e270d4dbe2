"""The questions that the window asks. Messages are plain text, as they hold users' file names."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from autorig.formats.meshes.endings import MESH_ENDINGS

Button = QMessageBox.StandardButton
_MESHES = " ".join(f"*{ending}" for ending in MESH_ENDINGS)
_HELP = """<table cellspacing="5">
<tr><td><b>Drag</b></td><td>Turn the head</td></tr>
<tr><td><b>Right-drag</b> or <b>Shift-drag</b></td><td>Move it</td></tr>
<tr><td><b>Wheel</b></td><td>Zoom to the cursor</td></tr>
<tr><td><b>Drag a point</b></td><td>Pin it there. Esc gives up the drag</td></tr>
<tr><td><b>Double-click</b></td><td>Send the selected point to the cursor</td></tr>
<tr><td><b>Arrow keys</b></td><td>Nudge the selected point</td></tr>
<tr><td><b>N</b></td><td>Go to the next doubtful point</td></tr>
<tr><td><b>K</b></td><td>Keep the point where it is, and go on</td></tr>
<tr><td><b>Delete</b></td><td>Leave the point to the fit again</td></tr>
</table><p>A dot was transferred from the template, a triangle is doubtful, and a square was set by you.
The menus give all other keys.</p>"""


def ask(parent: QWidget, text: str, buttons: Button, default: Button) -> Button:
    return _show(parent, QMessageBox.Icon.Question, text, buttons, default)


def complain(parent: QWidget, text: str) -> None:
    _show(parent, QMessageBox.Icon.Warning, text, Button.Ok, Button.Ok)


def show_help(parent: QWidget) -> None:
    QMessageBox.about(parent, "Mouse and keys", _HELP)


def choose_file(parent: QWidget, start: Path) -> Path | None:
    kinds = f"Heads and rigs ({_MESHES} rig.json tags.json output.xml);;All files (*)"
    return _path(QFileDialog.getOpenFileName(parent, "Open a head or a rig", str(start), kinds)[0])


def choose_head(parent: QWidget, start: Path, name: str) -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, f"Find {name}", str(start), f"Heads ({_MESHES});;All (*)")[0])


def choose_folder(parent: QWidget, start: Path) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, "Open a rig or a batch's output", str(start)))


def choose_destination(parent: QWidget, suggested: Path) -> Path | None:
    """A save dialog enters a folder that exists, so choosing the rig.json in it stands for that folder."""
    options = QFileDialog.Option.DontConfirmOverwrite
    start = suggested / "rig.json" if (suggested / "rig.json").exists() else suggested
    path = _path(QFileDialog.getSaveFileName(parent, "Name the rig's folder", str(start), options=options)[0])
    return path.parent if path and path.name in ("rig.json", "tags.json") else path


def choose_output(parent: QWidget, suggested: Path) -> Path | None:
    path = _path(QFileDialog.getSaveFileName(parent, "Export", str(suggested), f"*{suggested.suffix}")[0])
    return path if path is None or path.suffix else path.with_suffix(suggested.suffix)


def choose_library(parent: QWidget) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, "Choose the folder of heads"))


def choose_colour(parent: QWidget, start: str) -> str | None:
    colour = QColorDialog.getColor(QColor(start), parent)
    return colour.name() if colour.isValid() else None


def ask_text(parent: QWidget, question: str) -> str:
    text, confirmed = QInputDialog.getText(parent, "autorig", question)
    return text.strip() if confirmed else ""


def _path(text: str) -> Path | None:
    return Path(text) if text else None


def _show(parent: QWidget, icon: QMessageBox.Icon, text: str, buttons: Button, default: Button) -> Button:
    box = QMessageBox(icon, "autorig", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = Button(box.exec())
    box.deleteLater()
    return answer
