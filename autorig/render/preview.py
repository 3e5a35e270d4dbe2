"""Pictures of a rig: a portrait, and the sheet that shows at a glance whether it is right."""

from collections import Counter
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from autorig.arrays import Floats, Pixels
from autorig.cores import ahead, apart
from autorig.mesh.colour import has_colour
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh
from autorig.mpeg4.points import Point
from autorig.render.paint import Paint
from autorig.render.panels import PANEL, Panels, Sitting, draw_panels
from autorig.render.picture import View, draw, project
from autorig.rig.record import DOUBTFUL_BELOW, Position, Rig
from autorig.rig.trial_poses import TRIAL_POSES

_GAP, _COLUMNS = 4, 3  # pixels, and panels
_POSE_LABELS = {"blink": "Blink", "open": "Open mouth", "smile": "Smile"}
_THREE_QUARTERS = -35.0  # degrees: the face turns toward the key light
_HIDDEN_BEYOND = 0.012  # of the picture's height, behind the surface
_EARS_AND_HAIR = ("10", "11")  # groups of feature points
_TONGUE = (Point.TONGUE_TIP, Point.TONGUE_MIDDLE, Point.LEFT_TONGUE_EDGE, Point.RIGHT_TONGUE_EDGE)
_TEETH = (Point.UPPER_TEETH_GUM, Point.LOWER_TEETH_GUM, Point.UPPER_TEETH_EDGE, Point.LOWER_TEETH_EDGE)
_SURE, DOUBTFUL, _INK, _PAPER = (70, 235, 255), (255, 150, 20), (240, 240, 240), (22, 24, 28)
_RING, _LINE = 14, 22  # pixels: where a reason points, and its text
_BLACK = 0.05
_MARK_SCALE = 4  # marks are drawn this much larger, then shrunk to smooth them


def portrait(rig: Rig, vertices: Floats, size: int = 768, tint: Floats | None = None) -> Pixels:
    """(size, size, 3) the rig at these (V, 3) positions. The frame is set by the neutral face, so it holds still."""
    return draw(Paint(_visible(rig.mesh)), vertices, face_view(rig, margin=1.28), size, tint).pixels


def preview(rig: Rig) -> Pixels:
    """(H, W, 3) a labelled sheet: the tags, the neutral face from two sides, the trial poses, and the reasons."""
    sitting = _sitting(rig)
    drawn = apart(draw_panels, sitting)
    panels = {
        "Tags": _tagged(rig, drawn, sitting.front),
        "Neutral": _pointed(rig, drawn.front, sitting.front),
        "Three-quarter": _pointed(rig, drawn.turned, sitting.turned),
        **dict(zip(_POSE_LABELS.values(), drawn.poses, strict=True)),
    }
    pitch = PANEL + _GAP
    bottom = len(panels) // _COLUMNS * pitch
    sheet = Image.new("RGB", (_COLUMNS * pitch - _GAP, bottom - _GAP + _LINE * len(rig.reasons)), _PAPER)
    for number, reason in enumerate(rig.reasons, 1):
        place = (12, bottom + _LINE * (number - 1))
        ImageDraw.Draw(sheet).text(place, f"{number}  {reason}", fill=DOUBTFUL, font=ImageFont.load_default(15))
    for index, (label, pixels) in enumerate(panels.items()):
        panel = Image.fromarray(pixels)
        _label(panel, label, top=8)
        sheet.paste(panel, (index % _COLUMNS * pitch, index // _COLUMNS * pitch))
    return np.asarray(sheet)


def start_preview(rig: Rig) -> None:
    """Have the partner draw for the `preview` of any rig that has this one's mesh, points and FAPs."""
    ahead(draw_panels, _sitting(rig))


def _sitting(rig: Rig) -> Sitting:
    mesh = _visible(rig.mesh)
    plain = tuple(replace(each.with_maps(lambda _: None), texture=each.texture) for each in mesh.materials)
    poses = tuple(rig.pose(TRIAL_POSES[name]) for name in _POSE_LABELS)
    return Sitting(replace(mesh, materials=plain), poses, face_view(rig), face_view(rig, yaw=_THREE_QUARTERS))


def _visible(mesh: Mesh) -> Mesh:
    """A head that is all black was exported without a colour, and is drawn grey."""
    if has_colour(mesh) or max(max(material.colour) for material in mesh.materials) > _BLACK:
        return mesh
    grey = tuple(replace(material, colour=DEFAULT_MATERIAL.colour) for material in mesh.materials)
    return replace(mesh, materials=grey, colours=None)


def face_view(rig: Rig, *, yaw: float = 0.0, margin: float = 1.0) -> View:
    """A view that holds the face from forehead to open jaw, whatever else the mesh has."""
    points = np.array([rig.position(name) for name in rig.points if name.split(".")[0] not in _EARS_AND_HAIR])
    width, height, _ = np.ptp(project(points, View(np.zeros(3), 1, yaw), 1), axis=0)
    centre = (points.min(0) + points.max(0)) / 2 + (0, 0.07 * height, -0.17 * height)
    return View(centre, margin * float(max(1.7 * height, 1.5 * width)), yaw)


def _tagged(rig: Rig, drawn: Panels, view: View) -> Pixels:
    """The neutral face with a mark on each feature point that it shows."""
    panel = Image.fromarray(drawn.front)
    sure, doubtful = _mark(_SURE, sides=24, radius=3.3), _mark(DOUBTFUL, sides=3, radius=7)
    outside = [name for name in rig.points if name not in _TONGUE + _TEETH]
    doubts = [name for name in outside if rig.confidence.get(name, 1) < DOUBTFUL_BELOW]
    for name in sorted(outside, key=doubts.__contains__):
        x, y, z = project(rig.position(name)[None], view, PANEL)[0]
        if not (0 <= x < PANEL and 0 <= y < PANEL):
            continue
        around = drawn.depth[max(int(y) - 1, 0) : int(y) + 2, max(int(x) - 1, 0) : int(x) + 2]
        if z >= around.min() - _HIDDEN_BEYOND * PANEL:
            mark = doubtful if name in doubts else sure
            panel.paste(mark, (round(x - mark.width / 2), round(y - mark.height / 2)), mark)
    if doubts:
        _label(panel, f"     {len(doubts)} doubtful", top=PANEL - 32)
        panel.paste(doubtful, (15, PANEL - 26), doubtful)
    return np.asarray(panel)


def _pointed(rig: Rig, pixels: Pixels, view: View) -> Pixels:
    """The picture with a numbered ring where each reason points."""
    panel = Image.fromarray(pixels)
    pen, taken = ImageDraw.Draw(panel), Counter[Position]()
    for number, reason in enumerate(rig.reasons, 1):
        for place in dict.fromkeys(rig.pointers.get(reason, ())):
            x, y, _ = project(np.array([place]), view, PANEL)[0].clip(0, PANEL)
            pen.ellipse((x - _RING, y - _RING, x + _RING, y + _RING), outline=DOUBTFUL, width=2)
            corner, font = (x + _RING + 12 * taken[place], y - 1.6 * _RING), ImageFont.load_default(15)
            pen.text(corner, str(number), fill=DOUBTFUL, font=font, stroke_width=2, stroke_fill=_PAPER)
            taken[place] += 1
    return np.asarray(panel)


def _mark(colour: tuple[int, int, int], *, sides: int, radius: float) -> Image.Image:
    """A small RGBA polygon with a dark rim."""
    middle = int(radius + 1) * _MARK_SCALE
    mark = Image.new("RGBA", (2 * middle, 2 * middle))
    circle = (middle, middle, radius * _MARK_SCALE)
    ImageDraw.Draw(mark).regular_polygon(circle, sides, fill=colour, outline=_PAPER, width=_MARK_SCALE)
    return mark.reduce(_MARK_SCALE)


def _label(panel: Image.Image, text: str, *, top: int) -> None:
    pen, font = ImageDraw.Draw(panel, "RGBA"), ImageFont.load_default(15)
    pen.rounded_rectangle((8, top, 24 + pen.textlength(text, font), top + 24), 5, fill=(*_PAPER, 190))
    pen.text((16, top + 3), text, fill=_INK, font=font)
