"""A head as the KTH system's three files describe it, in the files' own unit and frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from autorig.arrays import Floats, Integers
from autorig.mesh.record import Mesh
from autorig.rig.record import Tags
from autorig.rig.scene import Scene


@dataclass(frozen=True, kw_only=True, eq=False)
class KthModel:
    """Left and right are as the files name them, which may be the viewer's."""

    source: str  # the model description's path, for messages
    mesh: Mesh  # one run of polygons for each group, in the scene's order
    scene: Scene
    clusters: Mapping[str, Integers]  # by feature point id: vertices of `mesh`, whose mean is the point
    jaw: Integers  # the JAW set, as vertices of `mesh`
    markers: Mapping[str, Floats]  # (3,) all three
    units: Mapping[str, float] = field(default_factory=dict)  # as stated; the rig measures its own
    tags: Tags = field(default_factory=Tags)  # the geometry file's name and hash
    notes: tuple[str, ...] = ()

    @property
    def positions(self) -> dict[str, Floats]:
        """(3,) where each cluster's feature point is."""
        return {name: self.mesh.vertices[cluster].mean(0) for name, cluster in self.clusters.items()}
