"""Finds a face on a mesh and reads 468 points from pictures of it. `layout` says which point is which."""

from autorig.fit.detect.reading import Detection, read_face
from autorig.fit.detect.search import find_face

__all__ = ["Detection", "find_face", "read_face"]
