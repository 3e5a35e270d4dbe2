"""The buttons and the scrubber of a timeline."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLabel, QSizePolicy, QSlider, QWidget

from autorig.errors import AutorigError
from autorig.motion.clip import Clip
from autorig_gui.play.timeline import Timeline
from autorig_gui.widgets import kit
from autorig_gui.widgets.phone_strip import PhoneStrip

_TICK = 16  # ms
_CLIPS = "Clips (*.fap *.txt *.pho *.TextGrid *.lab *.json *.trc *.c3d *.csv *.tsv *.wav *.mp3 *.m4a *.mp4)"
_SOUNDS = "Sounds (*.wav *.mp3 *.flac *.ogg *.aiff *.aif *.m4a)"
_NOTE_LENGTH = 160  # characters; the tooltip has the rest


class TimelineBar(QWidget):
    moved = Signal()
    failed = Signal(str)

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self.timeline = timeline
        self._resume = False  # after scrubbing
        self._ticks = kit.timer(self, _TICK, self._tick)

        kinds = "a recording, a FAP stream, a script, phoneme timings or motion capture"
        self.open_button = kit.button("Open clip…", f"Open {kinds}", self._ask_for_clip)
        self.sound_button = kit.button("Sound…", "Add a recording that starts with the clip", self._ask_for_sound)
        self.play_button = kit.button("Pause", "Play or pause the clip", self._toggle)
        self.play_button.setMinimumWidth(self.play_button.sizeHint().width())
        self.stop_button = kit.button("Stop", "Rewind, and take the clip off the face", self.stop)
        self.loop = QCheckBox("Loop")
        self.loop.setToolTip("Start again at the end")
        self.loop.toggled.connect(self._set_looping)
        self.phones = PhoneStrip(timeline)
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

        files = kit.row(self.open_button, self.sound_button, self.title, growing=self.title)
        transport = kit.row(self.play_button, self.stop_button, self.loop)
        transport.addStretch()
        transport.addWidget(self.clock)
        kit.fill(self, files, self.phones, self.scrubber, transport, self.note, margin=0)
        self._show_clip()

    def open_clip(self, path: Path, audio: Path | None = None) -> None:
        try:
            with kit.busy():
                self.timeline.open(path, audio)
        except AutorigError as error:
            self.failed.emit(str(error))
        else:
            self._show_clip()

    def play_clip(self, clip: Clip) -> None:
        self.timeline.take(clip)
        self.timeline.play()
        self._show_clip()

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
        self.title.setText(" + ".join(path.name for path in paths) or ("Speech" if clip else "No clip"))
        self.title.setToolTip(kit.literal("\n".join(map(str, paths))))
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
        self.note.setToolTip(kit.literal(whole))
        self.phones.setVisible(bool(timeline.clip and timeline.clip.phones))
        self.phones.update()
        self.note.setVisible(bool(notes))
        self.moved.emit()
