"""Geomview's OFF, in text, with the prefixes ST (UVs), C (colours) and N (normals)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import read_rows
from autorig.formats.files.text import plain_lines
from autorig.formats.meshes.arrays import bare_mesh, check_corners, check_vertices, unit_colours, whole_numbers
from autorig.mesh.record import Mesh
from autorig.mesh.runs import run_items

OFF_HEADER = re.compile(rb"(?i)(?:\s|#[^\n\r]*+)*+((?:ST)?C?N?OFF)(?![a-z])")


def read_off(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The polygons in `data`, with the colours of their vertices."""
    text = plain_lines(data).encode()
    header = OFF_HEADER.match(text)
    keyword = header[1].upper() if header else b"OFF"  # the keyword is optional
    body = text[: header.start(1)] + text[header.end(1) :] if header else text
    rows = read_rows(path, body, 1 + np.arange(body.count(b"\n"))).filled()
    vertex_count, face_count = whole_numbers(rows.part(0, 1).columns(0, 2)).max(0, initial=-1).tolist()
    limits.check_triangles(path, face_count)
    if vertex_count < 1 or face_count < 0 or len(rows.counts) < 1 + vertex_count + face_count:
        raise InputError(f"{path}: this is not an OFF mesh, or it is cut short. Copy or export it again.")
    if face_count == 0:
        raise InputError(f"{path}: the file has no faces. Export it with faces, or save a point cloud as PLY or XYZ.")
    points, faces = rows.part(1, vertex_count), rows.part(1 + vertex_count, face_count)
    sizes = whole_numbers(faces.columns(0, 1)[:, 0])
    for wrong, lines in ((points.counts < 3, points.lines), ((sizes < 0) | (sizes >= faces.counts), faces.lines)):
        if wrong.any():
            raise InputError(f"{path}, line {lines[wrong.argmax()]}: a number is missing. Export the mesh again.")
    column = run_items(faces.counts)[1]
    corners = whole_numbers(faces.values[(column > 0) & (column <= np.repeat(sizes, faces.counts))])
    vertices = points.columns(0, 3)
    check_vertices(path, vertices, points.lines)
    check_corners(path, corners, sizes, vertex_count, faces.lines)
    colours = unit_colours(points.columns(6 if b"N" in keyword else 3, 3)) if b"C" in keyword else None
    return replace(bare_mesh(vertices, corners, sizes), colours=colours)
