"""Joins the session to the viewport and the panels: what is selected, what is wanted next, and what is shown."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from autorig.arrays import Floats
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.rig.record import Rig
from autorig_gui import figures
from autorig_gui.advice import advise
from autorig_gui.brush import Tool
from autorig_gui.document import Document, State
from autorig_gui.figures import Figure, Overlay, Style
from autorig_gui.session import Session
from autorig_gui.vocabulary import CLICK_ORDER, INSIDE, title
from autorig_gui.widgets.banner import Banner
from autorig_gui.widgets.commands import Commands, chosen
from autorig_gui.widgets.guide import Guide
from autorig_gui.widgets.look_panel import LookPanel
from autorig_gui.widgets.parts_panel import PartsPanel
from autorig_gui.widgets.points_panel import PointsPanel
from autorig_gui.widgets.viewport import Mark, Viewport

_MOVING = "Drag: turn   Right-drag: move   Wheel: zoom"
_CLOSE_UP = 0.5  # of the face's span


class Editor(QObject):
    rig_changed = Signal(object)
    rest_wanted = Signal()  # clicks are made on the scan as it is

    def __init__(self, session: Session, commands: Commands, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.commands = session, commands
        self.viewport, self.guide, self.banner, self.parts = Viewport(), Guide(), Banner(), PartsPanel()
        self.points = PointsPanel([commands.next_doubtful, commands.confirm, commands.confirm_all, commands.release])
        self.look = LookPanel(session)
        self._shaping = False  # the Look panel is in front, and its shape is on the face
        self._shaped: Floats | None = None
        self.selected: str | None = None  # while clicking, a point that the user wants out of turn
        self._skipped: set[str] = set()
        self._rig: Rig | None = None
        self._posed: Floats | None = None
        self._tint: Floats | None = None
        self._asked = False  # clicking began because the fit needs it, and ends when it succeeds

        self.viewport.clicked.connect(self._clicked)
        self.viewport.picked.connect(self._picked)
        self.viewport.moved.connect(self._moved)
        self.viewport.stroked.connect(self._stroked)
        self.banner.line_chosen.connect(self._point_out)
        self.look.brush_changed.connect(self.refresh)
        self.points.chosen.connect(self.go_to)
        self.parts.role_chosen.connect(lambda group, role: self.document.set_role(group, role))
        self.parts.part_chosen.connect(self.refresh)
        self.guide.skip.clicked.connect(self._skip)
        self.guide.done.clicked.connect(self._finish_clicking)
        commands.fap.currentIndexChanged.connect(self.refresh)
        for action in (commands.points, commands.inside, *commands.styles.values(), *commands.overlays.values()):
            action.triggered.connect(self.refresh)
        for action, slot in {
            commands.undo: lambda: self.document.undo(),
            commands.redo: lambda: self.document.redo(),
            commands.clear: lambda: self.document.clear(),
            commands.swap: lambda: self.document.swap_sides(),
            commands.fit: session.fit,
            commands.next_doubtful: self.next_doubtful,
            commands.confirm: self._confirm,
            commands.confirm_all: lambda: self.document.keep_doubtful(),
            commands.release: self._release,
            commands.click: self._toggle_clicking,
            commands.front: lambda: self.viewport.look(0),
            commands.left: lambda: self.viewport.look(90),
            commands.right: lambda: self.viewport.look(-90),
            commands.roll: self._roll,
        }.items():
            action.triggered.connect(slot)

    @property
    def document(self) -> Document:
        return self.session.document

    @property
    def clicking(self) -> bool:
        return self.commands.click.isChecked()

    @property
    def wanted(self) -> str | None:
        """The point that the next click places."""
        done = self._skipped | self.document.placed().keys()
        return self.selected or next((point for point in CLICK_ORDER if point not in done), None)

    def start(self) -> None:
        """Take up a document that was just opened."""
        self.selected, self._skipped, self._asked = None, set(), False
        self.commands.click.setChecked(False)
        self.commands.inside.setChecked(False)
        self.viewport.camera.upright = None
        if head := self.document.head:
            low, high = np.percentile(head.mesh.vertices[head.mesh.corners[::7]], (0.1, 99.9), axis=0)
            self.viewport.home = (low + high) / 2, 1.25 * float((high - low).max()) or 1.0
            self.viewport.look(0)
        self.refresh()

    def refresh(self) -> None:
        session, document, commands = self.session, self.document, self.commands
        if document.rig is not self._rig:
            self._take_rig(document.rig)
        if session.needs_clicks and not self.clicking:
            self.selected, self._asked = None, True
            commands.click.setChecked(True)
        elif self.clicking and not session.needs_clicks and document.rig and (self._asked or not self.wanted):
            self._asked = False
            commands.click.setChecked(False)
        self.look.show_document()
        self._shaped = self.look.brush.posed(document.rig) if self._shaping and document.rig else None
        self._show_head()
        advice = advise(session, clicking=self.clicking)
        self.banner.show_advice(advice, getattr(commands, advice.offer) if advice.offer else None)
        point = self.wanted if self.clicking else self.selected
        clicks = len(document.tags.landmarks)
        step = f"Click {clicks + 1}" + f" of {len(FIVE_CLICKS)}" * (clicks < len(FIVE_CLICKS) and session.needs_clicks)
        self.guide.show_point(point, step * self.clicking, clicking=self.clicking, can_finish=not session.needs_clicks)
        self.points.show_document(document, point)
        self.parts.show_document(document)
        self._enable()

    def show_pose(self, vertices: Floats | None) -> None:
        rig = self.document.rig
        self._posed = vertices if rig and vertices is not None and vertices.shape == rig.vertices.shape else None
        if self._posed is not None and self.clicking and not self.session.needs_clicks:
            self._finish_clicking()
        self._show_head()

    def take_tint(self, tint: Floats | None) -> None:
        self._tint = tint

    def show_shapes(self, shaping: bool) -> None:
        self._shaping = shaping
        self.refresh()

    def show_fap(self, number: int) -> None:
        self.commands.fap.setCurrentIndex(max(self.commands.fap.findData(number), 0))

    def next_doubtful(self) -> None:
        if handle := self.document.next_doubtful(self.selected):
            self.commands.click.setChecked(False)
            self.go_to(handle)

    def go_to(self, handle: str) -> None:
        """Select a point and bring it into view."""
        if handle in INSIDE and self.document.rig is None:
            self.refresh()
            return
        self.commands.click.setChecked(self.clicking and handle not in INSIDE)
        self.commands.inside.setChecked(handle in INSIDE)
        self.commands.points.setChecked(True)
        self._picked(handle)
        if not self.clicking and (position := self.document.positions().get(handle)) is not None:
            centre, span = self.viewport.home
            close_up = (centre, span) if handle in INSIDE else (position, _CLOSE_UP * span)
            self.viewport.look(*figures.best_view(handle), *close_up)

    def _take_rig(self, rig: Rig | None) -> None:
        self._rig, self._posed, self._tint = rig, None, None
        viewport, first = self.viewport, self.viewport.camera.upright is None
        viewport.camera.upright, viewport.pointers = None, []
        if rig:
            centre, span = figures.face_extent(rig)
            scale = scale_of(rig.to_rig)
            viewport.camera.upright = rig.to_rig[:3, :3] / scale
            viewport.home = transform(np.linalg.inv(rig.to_rig), centre), span / scale
            if first:
                viewport.look(0)
        self.rig_changed.emit(rig)

    def _show_head(self) -> None:
        document, viewport = self.document, self.viewport
        figure = self._figure()
        positions = document.placed() if self.clicking else document.positions(figure.posed if figure else None)
        shown = (self.commands.points.isChecked() and not self.parts.selected and not self._shaping) or self.clicking
        brush, rig = self.look.brush, document.rig
        brushing = self._shaping and brush.tool is not Tool.NONE and document.head and not self.clicking
        viewport.brush_radius = brush.radius / scale_of(rig.to_rig) if rig and brushing else 0
        viewport.grabbing = brush.tool is Tool.SCULPT
        viewport.marks = {name: Mark(at, document.state(name)) for name, at in positions.items() if shown}
        viewport.selected, viewport.clicking = self.selected, self.clicking
        viewport.editable = document.head is not None
        if figure is None:
            viewport.hint = "Drop a head, a rig or a batch's output here."
        elif viewport.brush_radius:
            viewport.hint = f"Drag on the face: {brush.tool.lower()}   Drag beside it: turn   Wheel: zoom"
        elif self.clicking and self.wanted:
            viewport.hint = f"Click: {title(self.wanted).lower()}   {_MOVING}"
        else:
            viewport.hint = "Drag a point: correct it   " * (document.head is not None and bool(positions)) + _MOVING
        viewport.show_figure(figure)
        viewport.update()

    def _figure(self) -> Figure | None:
        """The rig, but for clicking and for judging the fit, which need the scan as it is."""
        commands, head, rig = self.commands, self.document.head, self.document.rig
        style, overlay = Style(chosen(commands.styles) or Style.TEXTURE), chosen(commands.overlays)
        scan = Figure(mesh=head.mesh, style=style) if head else None
        if rig is None:
            return scan
        rigged = Figure(mesh=rig.mesh, tint=self._tint, to_input=np.linalg.inv(rig.to_rig), style=style)
        scan = scan or rigged
        if (part := self.parts.selected) and not self.clicking:
            return replace(scan if part in scan.mesh.groups else rigged, solid=(part,))
        figure = scan if self.clicking else replace(rigged, posed=self._posed if self._shaped is None else self._shaped)
        if overlay == Overlay.TEMPLATE:
            return replace(scan, lines=figures.template_lines(rig))
        if overlay == Overlay.DISTANCE:
            return figures.with_distances(scan, self.session.distances())
        if overlay == Overlay.WEIGHTS and not self.clicking:
            figure = figures.with_weights(figure, rig, commands.fap.currentData())
        inside = commands.inside.isChecked() and not self.clicking
        return replace(figure, solid=figures.solid_groups(rig)) if inside else figure

    def _enable(self) -> None:
        document, commands = self.document, self.commands
        has_head, has_rig = document.head is not None, document.rig is not None
        has_template = document.rig is not None and figures.fitted_template(document.rig) is not None
        for action, enabled in {
            commands.undo: document.undo_name,
            commands.redo: document.redo_name,
            commands.save: has_head,
            commands.save_as: has_head or has_rig,
            commands.find_head: has_rig and not has_head and document.tags.input_name,
            commands.next_doubtful: document.doubtful(),
            commands.confirm: has_head and has_rig and self.selected and not self.clicking,
            commands.confirm_all: has_head and document.fitted and document.doubtful(),
            commands.export: has_rig and (document.fitted or not has_head),
            commands.say: has_rig,
            commands.release: self.selected and has_head and document.state(self.selected) is State.SET,
            commands.clear: has_head and document.placed(),
            commands.click: has_head and not self.session.needs_clicks,
            commands.mirror: has_head,
            commands.swap: has_head and document.tags.landmarks,
            commands.fit: self.session.can_fit and not document.fitted and not self.session.fitting,
            commands.roll: has_head and not has_rig,
            commands.inside: has_rig,
            commands.overlays[Overlay.TEMPLATE]: has_template,
            commands.overlays[Overlay.DISTANCE]: has_template,
            commands.overlays[Overlay.WEIGHTS]: has_rig,
        }.items():
            action.setEnabled(bool(enabled))
        commands.undo.setText(f"&Undo {document.undo_name.lower()}".strip())
        commands.redo.setText(f"&Redo {document.redo_name.lower()}".strip())
        commands.fap_place.setVisible(chosen(commands.overlays) == Overlay.WEIGHTS)

    def _clicked(self, position: Floats) -> None:
        if point := self.wanted:
            self.selected = None
            self.document.click(point, position, mirror=self.guide.mirror.isChecked())

    def _picked(self, handle: str | None) -> None:
        self.selected = handle
        self.parts.table.clearSelection()
        self.refresh()

    def _stroked(self, path: list[Floats], ended: bool) -> None:
        document, brush = self.document, self.look.brush
        if document.rig is None:
            return
        self._shaped = brush.preview(document.rig, path)
        if not ended:
            self._show_head()
        elif brush.tool in (Tool.SCULPT, Tool.STILL) or brush.shape in document.rig.shapes:
            document.edit(f"{brush.tool} {brush.shape}", brush.stroked(document.tags, document.rig, path))

    def _point_out(self, reason: str) -> None:
        if (rig := self.document.rig) and (places := rig.pointers.get(reason)):
            self.viewport.pointers = list(transform(np.linalg.inv(rig.to_rig), np.array(places)))
            self.viewport.look(0, 0, np.mean(self.viewport.pointers, axis=0), 1.5 * _CLOSE_UP * self.viewport.home[1])

    def _moved(self, handle: str, position: Floats) -> None:
        """On a pose, the point goes to where that place of the skin is at rest."""
        if (rig := self.document.rig) and self._posed is not None and not self.clicking:
            nearest = np.linalg.norm(self._posed - transform(rig.to_rig, position), axis=1).argmin()
            position = position - np.linalg.solve(rig.to_rig[:3, :3], self._posed[nearest] - rig.vertices[nearest])
        if self.document.rig is None or (self.clicking and handle in self.document.tags.landmarks):
            self.document.click(handle, position)
        else:
            self.document.pin(handle, position, mirror=self.commands.mirror.isChecked())

    def _confirm(self) -> None:
        if (position := self.document.positions().get(self.selected or "")) is not None and self.selected:
            self.document.pin(self.selected, position)
            self.next_doubtful()

    def _release(self) -> None:
        if self.selected:
            self.document.release(self.selected)

    def _skip(self) -> None:
        if point := self.wanted:
            self._skipped.add(point)
        self.selected = None
        if self.wanted is None:
            self._skipped.clear()
            self.commands.click.setChecked(self.session.needs_clicks)
        self.refresh()

    def _toggle_clicking(self) -> None:
        self.selected, self._skipped = None, set()
        self.commands.inside.setChecked(False)
        if self.clicking:
            self.rest_wanted.emit()
            self.selected = None if self.wanted else CLICK_ORDER[0]
        self.refresh()

    def _finish_clicking(self) -> None:
        self.commands.click.setChecked(False)
        self._toggle_clicking()

    def _roll(self) -> None:
        self.viewport.camera.roll(90)
        self.viewport.redraw()
