"""The work of a fit that does not depend on the head, for a process that would otherwise wait."""

from importlib import import_module

from autorig.fit.modes import general_modes
from autorig.rig.build.shapes.making import template_motions
from autorig.template.record import Template

_WRITERS = ("exports.glb.writer", "kth.output_xml")


def warm_up(template: Template) -> None:
    """Each result is kept where it is made."""
    _ = general_modes(template), template_motions(template), template.blinks, template.graph, template.lengths
    for name in _WRITERS:
        import_module(f"autorig.formats.{name}")
