"""The long jobs that the window starts besides a fit: an export, speech and a batch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from autorig.formats.export import export_rig
from autorig.formats.exports.morph_targets import ALL_SETS, CORRECTIVES, PLAYED_SETS
from autorig.formats.files.keeping import telling
from autorig.motion.speech.voice import spoken_clip
from autorig.rig.record import Rig
from autorig_gui.session import Session, message_of
from autorig_gui.widgets import dialogs, kit
from autorig_gui.worker import Progress

_FORMATS: dict[str, tuple[str, dict[str, bool]]] = {
    "GLB": (".glb", {}),
    "GLB for the web": (".glb", {"web": True}),
    "FBX": (".fbx", {}),
    "VRM": (".vrm", {}),
    "USDZ": (".usdz", {}),
    "Xface": (".fdp", {}),
    "Wrinkle maps": (".zip", {}),
}
_CHARACTER = "Your character, with the face"


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, rig: Rig) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._formats = ({_CHARACTER: (rig.character.ending, {"character": True})} if rig.character else {}) | _FORMATS
        self.format = QComboBox()
        self.format.addItems([*self._formats])
        self.sets = {name: QCheckBox(name) for name in (*ALL_SETS, CORRECTIVES)}
        for name in PLAYED_SETS:
            self.sets[name].setChecked(True)
        self.triangles = QSpinBox(maximum=20_000_000, singleStep=2000)
        self.triangles.setSpecialValueText("As the format suggests")
        self.input_frame = QCheckBox("In the input's own coordinates and unit")
        self.replace_shapes = QCheckBox("Replace the character's shapes that have our names")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Format", self.format)
        form.addRow("Targets", kit.row(*self.sets.values()))
        form.addRow("Most triangles", self.triangles)
        for widget in (self.input_frame, self.replace_shapes, buttons):
            form.addRow(widget)
        self.format.currentIndexChanged.connect(self._enable)
        self._enable()

    def chosen(self) -> tuple[str, dict[str, Any]]:
        """The file's ending, and the arguments of `export_rig`."""
        ending, flags = self._formats[self.format.currentText()]
        options: dict[str, Any] = {"targets": [name for name, box in self.sets.items() if box.isChecked()], **flags}
        if "character" in flags:
            return ending, options | {"replace_shapes": self.replace_shapes.isChecked()}
        return ending, options | {
            "input_frame": self.input_frame.isChecked(),
            "max_triangles": self.triangles.value() or None,
        }

    def _enable(self) -> None:
        whole = self.format.currentText() == _CHARACTER
        self.replace_shapes.setEnabled(whole)
        for widget in (self.triangles, self.input_frame):
            widget.setEnabled(not whole)


class Outputs(QObject):
    told = Signal(str)
    spoken = Signal(object)  # a Clip
    batch_done = Signal(object)  # its output folder

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session

    def export(self) -> None:
        document = self._session.document
        if (rig := document.rig) is None or not (dialog := ExportDialog(self._window, rig)).exec():
            return
        ending, options = dialog.chosen()
        near = document.head.path if document.head else document.folder or Path("face")
        if not (path := dialogs.choose_output(self._window, near.with_name(f"{near.stem}_face{ending}"))):
            return

        def work(_: Progress) -> list[str]:
            notes: list[str] = []
            with telling(notes.append):
                export_rig(rig, path, **options)
            return notes

        self._start("Exporting", work, lambda notes: self.told.emit(" ".join([f"Wrote {path}.", *notes])), False)

    def say(self) -> None:
        if text := dialogs.ask_text(self._window, "What shall the face say?"):
            self._start("Speaking", lambda _: spoken_clip(text), self.spoken.emit)

    def batch(self, library: Path | None) -> None:
        if library is None or not (
            out := dialogs.choose_destination(self._window, library.with_name(f"{library.name}_rigs"))
        ):
            return

        def work(progress: Progress) -> None:
            from autorig.batch.run import run_batch

            run_batch(library, out, progress=lambda now: progress(f"{now.stage}: {now.done} of {now.total}"))

        self._start("Starting the batch", work, lambda _: self.batch_done.emit(out))

    def _start(
        self, step: str, work: Callable[[Progress], Any], done: Callable[[Any], None], cancellable: bool = True
    ) -> None:
        session = self._session
        session.worker.start(
            step, work, done, lambda error: session.on_error(message_of(error)), cancellable=cancellable
        )
