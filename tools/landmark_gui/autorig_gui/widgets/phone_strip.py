"""The phones of a clip round the present moment, above its scrubber."""

from bisect import bisect_left

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from autorig.motion.clip import Segment
from autorig_gui.play.timeline import Timeline

_SPAN = 1.2  # seconds


class PhoneStrip(QWidget):
    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self.timeline = timeline
        self.setFixedHeight(self.fontMetrics().height() + 8)

    def shown(self) -> list[Segment]:
        phones, now = self.timeline.clip.phones if self.timeline.clip else (), self.timeline.time
        first, end = (bisect_left(phones, now + way * _SPAN, key=lambda each: each.start) for way in (-1, 1))
        return [each for each in phones[first:end] if each.symbol not in ("", "_")]

    def paintEvent(self, event: QPaintEvent) -> None:
        now, scale, colours = self.timeline.time, self.width() / _SPAN, self.palette()
        with QPainter(self) as painter:
            for each in self.shown():
                box = QRectF(
                    self.width() / 2 + (each.start - now) * scale, 0, (each.end - each.start) * scale - 1, self.height()
                )
                heard = each.start <= now < each.end
                painter.fillRect(box, colours.highlight() if heard else colours.base())
                painter.setPen((colours.highlightedText() if heard else colours.text()).color())
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, each.symbol)
