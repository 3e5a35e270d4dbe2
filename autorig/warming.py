"""The cached work of a fit that does not depend on the head, for a process that would otherwise wait."""

from importlib import import_module

from autorig.fit.modes import general_modes
from autorig.rig.build.shapes.making import template_motions
from autorig.template.eyeball import eyeball
from autorig.template.record import Template
from autorig.template.teeth import dental_arches
from autorig.template.tongue import tongue

_WRITERS = ("exports.glb.writer", "kth.output_xml", "meshes.obj.writer")


def warm_up(template: Template) -> None:
    _ = general_modes(template), template_motions(template), template.blinks, template.graph, template.lengths
    _ = eyeball(), dental_arches(), tongue()
    for name in _WRITERS:
        import_module(f"autorig.formats.{name}")
