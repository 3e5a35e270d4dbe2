"""The mesh of `--mesh template`: the fitted template, textured from the input."""

from dataclasses import replace

import numpy as np

from autorig.anatomy.bake import TEXTURE_SIZE, bake_texture
from autorig.anatomy.complexion import Complexion
from autorig.anatomy.head import Head
from autorig.anatomy.mouth import BEHIND_LIPS
from autorig.fit.scan import Scan
from autorig.mesh.colour import has_colour
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.template.record import Template

UPPER_CAVITY, LOWER_CAVITY = "upper_inner_mouth", "lower_inner_mouth"
PARTS = {
    "skin": Role.SKIN,
    UPPER_CAVITY: Role.INNER_MOUTH,
    LOWER_CAVITY: Role.INNER_MOUTH,
    **{role.value: role for role in (Role.UPPER_TEETH, Role.LEFT_EYE, Role.RIGHT_EYE, Role.LOWER_TEETH, Role.TONGUE)},
}


def grouped_skin(template: Template) -> Mesh:
    """The template's skin in the groups of PARTS."""
    inside = (template.mouth.levels[template.quads] <= -BEHIND_LIPS).all(1)
    height = template.vertices[template.quads, 1].mean(1)
    ringed = np.isin(template.quads, template.mouth.rings[2:]).any(1)
    lower_spokes = np.isin(template.quads, template.mouth.rings[:, template.mouth.lower]).any(1)
    lower = np.where(ringed, lower_spokes, height < template.position(Point.LEFT_INNER_MOUTH_CORNER)[1])
    return replace(template.skin, groups=("skin", UPPER_CAVITY, LOWER_CAVITY), face_groups=inside * (1 + lower))


def whole_head(head: Head, skin: Mesh, colours: Complexion | None = None) -> Mesh:
    """The skin at rest, then the organs in the order of `head.organs`."""
    organs = [colours.dressed(organ.mesh) if colours else organ.mesh for organ in head.organs.values()]
    return join([skin.moved(head.neutral), *organs])


def template_mesh(head: Head, source: Mesh, scan: Scan, colours: Complexion) -> Mesh:
    skin = grouped_skin(head.template)
    pixels = bake_texture(source, scan, skin.moved(head.scanned), colours.paint, _texture_size(source))
    material = Material(name="skin", colour=(1, 1, 1), texture=Texture.from_pixels("skin", pixels, "jpg"))
    return whole_head(head, replace(skin, materials=(material,)), colours)


def _texture_size(source: Mesh) -> int:
    largest = max((max(each.texture.pixels.shape) for each in source.materials if each.texture), default=0)
    return 2 * TEXTURE_SIZE if largest > TEXTURE_SIZE else TEXTURE_SIZE if has_colour(source) else TEXTURE_SIZE // 2
