"""A rig folder's picture. It is the slowest of its files, so `autorig fit` has another process draw it."""

import io
from dataclasses import replace

from PIL import Image

from autorig.cores import apart
from autorig.render import preview
from autorig.rig.record import Rig


def preview_png(rig: Rig) -> bytes:
    plain = tuple(replace(each.with_maps(lambda _: None), texture=each.texture) for each in rig.mesh.materials)
    shown = replace(rig, mesh=replace(rig.mesh, materials=plain), shapes={}, muscles=None, character=None)
    return apart(_drawn, shown)


def _drawn(rig: Rig) -> bytes:
    file = io.BytesIO()
    Image.fromarray(preview.preview(rig)).save(file, "PNG", compress_level=1)
    return file.getvalue()
