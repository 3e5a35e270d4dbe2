"""The one way from a fitted rig to the edited one."""

from dataclasses import replace

from autorig.rig.build.editing.look import with_look
from autorig.rig.build.editing.shapes import with_shape_edits
from autorig.rig.record import Rig, Tags


def edited(fitted: Rig, tags: Tags) -> Rig:
    """`fitted` was made with `tags.unedited`."""
    return with_look(with_shape_edits(replace(fitted, tags=tags), tags), tags.look)
