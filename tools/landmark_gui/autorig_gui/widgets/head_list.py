"""The list of heads. Only rows that are on the screen are drawn, and only their thumbnails are read."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPalette, QPixmap, QPixmapCache
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from autorig.formats.batch.summary import Entry
from autorig_gui.review import STANDINGS, standing
from autorig_gui.widgets import kit

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_MARGIN = 4
# A sign, and its colour on a light and on a dark ground.
_MARKS = {
    "failed": ("\N{MULTIPLICATION X}", "#b3261e", "#ff8a80"),
    "review": ("\N{BLACK UP-POINTING TRIANGLE}", "#8a5a00", "#ffc04d"),
    "ok": ("\N{WHITE CIRCLE}", "#4a5560", "#b5bec7"),
    "rejected": ("\N{EN DASH}", "#5f6368", "#b0b4ba"),
    "accepted": ("\N{CHECK MARK}", "#1b6e2d", "#7fd68f"),
}


def describe(entry: Entry) -> str:
    """Plain text: the name, the standing, and every reason and note."""
    lines = [f"\N{BULLET} {reason}" for reason in entry.reasons] + [f"Note: {note}" for note in entry.notes]
    return "\n".join([f"{entry.name}: {STANDINGS[standing(entry)]}", *lines])


class HeadModel(QAbstractListModel):
    entries: Sequence[Entry] = ()

    def show_entries(self, entries: Sequence[Entry]) -> None:
        if entries and [entry.name for entry in entries] == [entry.name for entry in self.entries]:
            self.entries = entries
            self.dataChanged.emit(self.index(0), self.index(len(entries) - 1))
        else:
            self.beginResetModel()
            self.entries = entries
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if not index.isValid():
            return None
        entry = self.entries[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return kit.literal(describe(entry))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return describe(entry)
        return entry.name if role == Qt.ItemDataRole.DisplayRole else None


class HeadDelegate(QStyledItemDelegate):
    """Thumbnails, beside the name, the standing and the first reason. A narrow row has only the posed thumbnail."""

    def __init__(self, model: HeadModel) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 4 * option.fontMetrics.height() + 2 * _MARGIN)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, palette = self._model.entries[index.row()], option.palette
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        ink = palette.color(QPalette.ColorRole.HighlightedText if selected else QPalette.ColorRole.Text)
        box = option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        side = box.height()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if selected:
            painter.fillRect(option.rect, palette.highlight())
        count = 2 if box.width() > 5 * side else 1
        for path in (entry.thumbnails or (None, None))[-count:]:
            square = QRect(box.left(), box.top(), side, side)
            picture = _thumbnail(path, round(side * painter.device().devicePixelRatioF())) if path else QPixmap()
            if picture.isNull():
                painter.fillRect(square, QColor(128, 128, 128, 60))
            else:
                painter.drawPixmap(square, picture)
            box.setLeft(square.right() + _MARGIN)
        box.setLeft(box.left() + _MARGIN)

        sign, on_light, on_dark = _MARKS[standing(entry)]
        colour = QColor(on_dark if palette.base().color().lightness() < 128 else on_light)
        more = f", {len(entry.reasons)} reasons" if len(entry.reasons) > 1 else ""
        reason = entry.reasons[0].removeprefix(f"{entry.input}: ") if entry.reasons else ""
        bold = QFont(option.font)
        bold.setBold(True)
        lines = (
            (entry.name, bold, ink, Qt.TextElideMode.ElideLeft),
            (f"{sign} {STANDINGS[standing(entry)]}{more}", option.font, ink if selected else colour, None),
            (reason, option.font, ink, None),
        )
        for number, (text, font, pen, elision) in enumerate(lines):
            painter.setFont(font)
            painter.setPen(pen)
            line = QRect(box.left(), box.top() + number * side // 3, box.width(), side // 3)
            words = " ".join(text.split())
            fitting = painter.fontMetrics().elidedText(words, elision or Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitting)
        painter.restore()


def _thumbnail(path: Path, pixels: int) -> QPixmap:
    """Null if it cannot be read. A picture that was drawn again is read again."""
    try:
        key = f"{path}:{path.stat().st_mtime_ns}:{pixels}"
    except (OSError, ValueError):
        return QPixmap()
    picture = QPixmap()
    if not QPixmapCache.find(key, picture) and picture.load(str(path)):
        picture = picture.scaledToHeight(pixels, Qt.TransformationMode.SmoothTransformation)
        QPixmapCache.insert(key, picture)
    return picture
