"""The buttons and the scrubber of a timeline."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from autorig.errors import AutorigError
from autorig_gui.play.timeline import Timeline

_TICK = 16  # ms
_CLIPS = "Clips (*.fap *.txt *.pho *.TextGrid *.lab *.json *.trc *.c3d *.csv *.tsv)"
_SOUNDS = "Sounds (*.wav *.mp3 *.flac *.ogg *.aiff *.aif *.m4a)"
_NOTE_LENGTH = 160  # characters; the tooltip has the rest


class TimelineBar(QWidget):
    moved = Signal()
    failed = Signal(str)

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self.timeline = timeline
        self._resume = False  # after scrubbing
        self._ticks = QTimer(self, interval=_TICK)
        self._ticks.timeout.connect(self._tick)

        kinds = "a FAP stream, a script, phoneme timings or motion capture"
        self.open_button = _button("Open clip…", f"Open {kinds}", self._ask_for_clip)
        self.sound_button = _button("Sound…", "Add a recording that starts with the clip", self._ask_for_sound)
        self.play_button = _button("Pause", "Play or pause the clip", self._toggle)
        self.play_button.setMinimumWidth(self.play_button.sizeHint().width())
        self.stop_button = _button("Stop", "Rewind, and take the clip off the face", self.stop)
        self.loop = QCheckBox("Loop")
        self.loop.setToolTip("Start again at the end")
        self.loop.toggled.connect(self._set_looping)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)  # in ms
        self.scrubber.setToolTip("Drag to any moment. The arrow keys step by a frame.")
        self.scrubber.setAccessibleName("Time")
        self.scrubber.sliderPressed.connect(self._grab)
        self.scrubber.valueChanged.connect(self._scrub)
        self.scrubber.sliderReleased.connect(self._release)
        self.title, self.clock, self.note = (QLabel(textFormat=Qt.TextFormat.PlainText) for _ in range(3))
        self.note.setWordWrap(True)
        for label in (self.title, self.note):  # a long name must not widen the dock
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

        files, transport = QHBoxLayout(), QHBoxLayout()
        files.addWidget(self.open_button)
        files.addWidget(self.sound_button)
        files.addWidget(self.title, 1)
        for widget in (self.play_button, self.stop_button, self.loop):
            transport.addWidget(widget)
        transport.addStretch()
        transport.addWidget(self.clock)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(files)
        column.addWidget(self.scrubber)
        column.addLayout(transport)
        column.addWidget(self.note)
        self._show_clip()

    def open_clip(self, path: Path, audio: Path | None = None) -> None:
        problem = None
        QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self.timeline.open(path, audio)
        except AutorigError as error:
            problem = str(error)
        finally:
            QGuiApplication.restoreOverrideCursor()
        if problem is None:
            self._show_clip()
        else:
            self.failed.emit(problem)

    def stop(self) -> None:
        self.timeline.stop()
        self._show_time()

    def _ask_for_clip(self) -> None:
        if path := self._ask("Open a clip", f"All files (*);;{_CLIPS}"):  # a script may have any ending
            self.open_clip(path)

    def _ask_for_sound(self) -> None:
        if self.timeline.path and (audio := self._ask("Add a sound", f"{_SOUNDS};;All files (*)")):
            self.open_clip(self.timeline.path, audio)

    def _ask(self, title: str, kinds: str) -> Path | None:
        folder = str(self.timeline.path.parent) if self.timeline.path else ""
        name, _ = QFileDialog.getOpenFileName(self, title, folder, kinds)
        return Path(name) if name else None

    def _toggle(self) -> None:
        (self.timeline.pause if self.timeline.playing else self.timeline.play)()
        self._show_time()

    def _set_looping(self, looping: bool) -> None:
        self.timeline.looping = looping

    def _grab(self) -> None:
        self._resume = self.timeline.playing
        self.timeline.pause()

    def _scrub(self, milliseconds: int) -> None:
        self.timeline.seek(self.timeline.duration if milliseconds == self.scrubber.maximum() else milliseconds / 1000)
        self._show_time()

    def _release(self) -> None:
        if self._resume and self.timeline.time < self.timeline.duration:
            self.timeline.play()
        self._show_time()

    def _tick(self) -> None:
        self.timeline.tick()
        self._show_time()

    def _show_clip(self) -> None:
        clip = self.timeline.clip
        for widget in (self.sound_button, self.play_button, self.stop_button, self.loop, self.scrubber):
            widget.setEnabled(clip is not None)
        paths = [path for path in (self.timeline.path, self.timeline.audio) if path]
        self.title.setText(" + ".join(path.name for path in paths) or "No clip")
        self.title.setToolTip(_literal("\n".join(map(str, paths))))
        with QSignalBlocker(self.scrubber):
            self.scrubber.setRange(0, round(1000 * self.timeline.duration))
            self.scrubber.setSingleStep(round(1000 / clip.rate) if clip else 1)
            self.scrubber.setPageStep(max(self.scrubber.maximum() // 10, 1))
        self._show_time()

    def _show_time(self) -> None:
        timeline = self.timeline
        if not timeline.playing:
            self._ticks.stop()
        elif not self._ticks.isActive():
            self._ticks.start()
        self.play_button.setText("Pause" if timeline.playing else "Play")
        self.clock.setText(f"{timeline.time:.1f} / {timeline.duration:.1f} s")
        with QSignalBlocker(self.scrubber):
            self.scrubber.setValue(round(1000 * timeline.time))
        notes = [f"Playing without sound: {timeline.silence}."] if timeline.silence else []
        notes += timeline.clip.warnings if timeline.clip else ()
        whole = short = "\n".join(notes)
        for path in filter(None, (timeline.path, timeline.audio)):
            short = short.replace(str(path), path.name)
        self.note.setText(short if len(short) <= _NOTE_LENGTH else short[:_NOTE_LENGTH] + "…")
        self.note.setToolTip(_literal(whole))
        self.note.setVisible(bool(notes))
        self.moved.emit()


def _button(text: str, hint: str, action: Callable[[], None]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(hint)
    button.clicked.connect(action)
    return button


def _literal(text: str) -> str:
    """A tooltip that shows this text as it is, even if it looks like markup."""
    return text and f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'
