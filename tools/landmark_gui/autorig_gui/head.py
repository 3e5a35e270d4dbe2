"""A head as it was read from its file."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from autorig.errors import InputError
from autorig.formats.characters.source import read_with_character
from autorig.formats.landmarks import landmarks_beside, read_landmarks
from autorig.mesh.closest import Surface
from autorig.mesh.record import Mesh
from autorig.rig.record import Character, Tags
from autorig_gui.symmetry import Plane, symmetry_plane


@dataclass(frozen=True, kw_only=True, eq=False)
class Head:
    path: Path
    mesh: Mesh
    tags: Tags  # its name and hash, and the clicks in the landmark file beside it
    notes: tuple[str, ...]
    character: Character | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        """A landmark file that cannot be read is only a note, as the window is the place to click again."""
        file, character = read_with_character(path)
        tags, notes = Tags(input_name=path.name, input_sha256=file.sha256), file.notes
        if beside := landmarks_beside(path):
            try:
                clicks = read_landmarks(beside, file.mesh)
                tags, notes = replace(tags, landmarks=clicks.points), notes + clicks.notes
            except InputError as error:
                notes += (f"Left out: {error}",)
        return cls(path=path, mesh=file.mesh, tags=tags, notes=notes, character=character)

    def adopted(self, tags: Tags) -> Tags:
        """Saved tags as the command line would use them on this head."""
        return replace(
            tags,
            input_name=self.tags.input_name,
            input_sha256=self.tags.input_sha256,
            landmarks=tags.landmarks or self.tags.landmarks,
        )

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.mesh.vertices, self.mesh.triangles)

    @cached_property
    def symmetry(self) -> Plane | None:
        return symmetry_plane(self.surface)
