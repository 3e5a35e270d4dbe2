"""The Play panel: tabs of sliders above a timeline."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTabWidget, QWidget

from autorig.errors import AutorigError
from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.rig.record import Rig
from autorig_gui.play import controls
from autorig_gui.play.controls import Control
from autorig_gui.play.sliders import Sliders
from autorig_gui.play.speaker import Device, Speaker
from autorig_gui.play.timeline import Timeline
from autorig_gui.widgets import kit
from autorig_gui.widgets.slider_page import SliderPage
from autorig_gui.widgets.timeline_bar import TimelineBar

_TABS = (
    ("FAPs", "MPEG-4's facial animation parameters", controls.FAP_CONTROLS),
    ("ARKit", "The 52 blend shapes of ARKit", controls.ARKIT_CONTROLS),
    ("Muscles", "Each muscle by itself", controls.MUSCLE_CONTROLS),
    ("Pairs", "Muscles that work together, by plain names", controls.PAIR_CONTROLS),
    ("Library", "Expressions and visemes, which are FAPs 2 and 1", controls.LIBRARY_CONTROLS),
)


class PlayPanel(QWidget):
    posed = Signal(object)  # (V, 3) vertices in cm, or None at rest
    tinted = Signal(object)  # (V, 3) or None, just before each pose
    fap_chosen = Signal(int)  # the FAP last touched
    failed = Signal(str)

    def __init__(self, parent: QWidget | None = None, *, device: Device | None = None) -> None:
        super().__init__(parent)
        self.sliders = Sliders()
        self.timeline = Timeline(device or Speaker())
        self._rig: Rig | None = None
        self._player: Player | None = None
        self._played: Clip | None = None  # the clip that the player was made for
        self._due = kit.timer(self, 0, self._pose, once=True)  # a burst of changes gives one pose

        self.search = QLineEdit(placeholderText="Filter, such as: left brow", clearButtonEnabled=True)
        self.search.setToolTip("Show only the sliders with these words, or with this FAP number")
        self.search.textChanged.connect(self._filter)
        self.reset_button = kit.button("Reset all", "Put every slider back to 0 and stop the clip", self.reset)
        self.follow = QCheckBox("Lips follow the jaw")
        self.follow.setToolTip("In MPEG-4 the jaw's FAPs leave the lips where they are. This moves them along.")
        self.follow.setChecked(self.sliders.lips_follow_jaw)
        self.follow.toggled.connect(self._set_following)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setStyleSheet("QTabBar::tab { padding: 5px 6px; }")
        self.pages = [SliderPage(as_buttons=listed is controls.LIBRARY_CONTROLS) for *_, listed in _TABS]
        for page, (title, hint, listed) in zip(self.pages, _TABS, strict=True):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), hint)
            self._add(page, listed)
        self.bar = TimelineBar(self.timeline)
        self.bar.moved.connect(self._due.start)
        self.bar.failed.connect(self.failed)
        self.destroyed.connect(self.timeline.device.stop)

        top = kit.row(self.search, self.reset_button)
        kit.fill(self, top, self.follow, self.tabs, self.bar, growing=self.tabs, margin=6)
        self._show_rig()

    def set_rig(self, rig: Rig | None) -> None:
        """The sliders and the clip are kept, and `posed` follows for the new rig."""
        self._rig, self._player = rig, None
        if rig is None:
            self.bar.stop()
        else:
            self._add(self.pages[-1], controls.own_controls(rig))
        self._show_rig()
        self._due.start()

    def reset(self) -> None:
        """Put the face at rest. The clip stays open."""
        self.sliders.values.clear()
        self._show_values()
        self.bar.stop()

    def open_clip(self, path: Path, audio: Path | None = None) -> None:
        """A bad file gives `failed`, and changes nothing."""
        self.bar.open_clip(path, audio)

    def _add(self, page: SliderPage, listed: Sequence[Control]) -> None:
        for row in page.add(listed):
            row.changed.connect(self._set)
            row.touched.connect(self._touch)
            row.chosen.connect(self._show_alone)

    def _set(self, control: Control, value: float) -> None:
        self.sliders.set(control, value)
        self._changed()

    def _touch(self, control: Control) -> None:
        if control.kind == "fap":
            self.fap_chosen.emit(control.number)

    def _show_alone(self, control: Control) -> None:
        self.sliders.show_alone(control)
        self._show_values()

    def _set_following(self, following: bool) -> None:
        self.sliders.lips_follow_jaw = following
        self._changed()

    def _filter(self, query: str) -> None:
        counts = [page.filter(query) for page in self.pages]
        if any(counts) and not counts[self.tabs.currentIndex()]:
            self.tabs.setCurrentIndex(next(index for index, count in enumerate(counts) if count))

    def _show_rig(self) -> None:
        for page in self.pages:
            page.show_rig(self._rig)
        self.bar.setEnabled(self._rig is not None)

    def _show_values(self) -> None:
        for page in self.pages:
            page.show_values(self.sliders.values)
        self._changed()

    def _changed(self) -> None:
        """A dot marks each tab that acts on the face."""
        for index, (title, *_) in enumerate(_TABS):
            acting = any(control in self.sliders.values for control in self.pages[index].rows)
            self.tabs.setTabText(index, title + "\N{BULLET}" * acting)
        self._due.start()

    def _pose(self) -> None:
        if self._rig is None:
            self.posed.emit(None)
            return
        clip, frame = self.timeline.clip, None
        try:
            if clip is not None and self.timeline.showing:
                if self._player is None or self._played is not clip:
                    self._player, self._played = Player(self._rig, clip), clip
                frame = self._player.frame(self.timeline.time)
            vertices = self.sliders.vertices(self._rig, frame)
        except AutorigError as error:  # the clip needs a shape that this rig lacks
            self.bar.stop()
            self.failed.emit(f"{self.timeline.path}: {error}")
        else:
            self.tinted.emit(self.sliders.tint(self._rig, frame))
            self.posed.emit(vertices)
