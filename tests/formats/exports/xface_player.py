"""Loads and plays an Xface model by the rules that Xface has, as narrow as they are."""

import re

import numpy as np
from lxml import etree

from autorig.mpeg4.faps import FAPS

_AXES = {"Sph": (1, 1, 1), "WaveX": (1, 0, 0), "WaveY": (0, 1, 0), "WaveZ": (0, 0, 1)}


class XfaceModel:
    def __init__(self, path):
        self.root = etree.parse(path).getroot()
        text = path.with_name(self.root.find("source/entity[@alias='Rest']/mesh").get("file")).read_text()
        assert text.split()[:2] == ["#VRML", "V2.0"]
        self.textures = re.findall(r'\stexture ImageTexture { url "([^\s"]+\.bmp)"\s', text)
        self.points, self.triangles = {}, {}
        for shape in re.split(r"\sShape\s", text)[1:]:
            name = re.search(r"\sgeometry DEF ([\w-]+) IndexedFaceSet {\s", shape)[1]
            assert name not in self.points
            self.points[name] = np.array([row.split() for row in _list(shape, "coord Coordinate { point")], float)
            self.triangles[name] = np.array(_list(shape, "coordIndex"), int).reshape(-1, 4)[:, :3]
            assert self.triangles[name].max() < len(self.points[name]) <= 65_536
            if " ImageTexture " in shape:
                assert len(_list(shape, "texCoord TextureCoordinate { point")) == len(self.points[name])

    def pose(self, faps):
        """Each submesh's vertices. A vertex takes its first eight influences and no more."""
        posed = {name: points.copy() for name, points in self.points.items()}
        taken = {name: np.zeros(len(points), int) for name, points in self.points.items()}
        for item in self.root.iter("fdp"):
            name, region = item.get("affects"), np.array(item.findtext("indices").split(" "), int)
            offsets = self.points[name][region] - self.points[name][int(item.get("index"))]
            for influence in item.iter("influence"):
                fap = FAPS[int(influence.get("fap")) + 1]
                axes = _AXES[influence.get("type").removeprefix("RaisedCosInfluence")]
                distances = np.linalg.norm(offsets * axes, axis=1)
                weights = float(influence.get("weight")) * (1 + np.cos(np.pi * distances / distances.max()))
                taken[name][region] += 1
                unit = "MNS0" if fap.number == 19 else fap.unit  # as Xface's own reader has it
                length = faps.get(fap.number, 0) / 1024 * float(self.root.find("head/fapu").get(unit))
                posed[name][region] += np.outer(weights * (taken[name][region] <= 8) * length, fap.axis)
        return posed

    def corners(self, posed):
        """(3 T, 3) the positions at the corners of all triangles."""
        return np.concatenate([posed[name][triangles.ravel()] for name, triangles in self.triangles.items()])


def _list(shape, field):
    """Brackets stand apart, and the last item has no comma."""
    items = re.split(r",\s", re.search(rf"\s{field} \[\s([^\]]*)\s\]\s", shape)[1])
    assert "," not in items[-1]
    return items
