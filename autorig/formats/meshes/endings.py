"""The endings of the mesh files that are read. This module imports nothing, so that a batch starts quickly."""

# What scanners and modellers export. A library often has the same head in one of the later formats beside it.
PLAIN_ENDINGS = (".obj", ".ply", ".stl", ".glb", ".gltf", ".off", ".xyz", ".pcd", ".cy", ".echo")
SCENE_ENDINGS = (".vrm", ".fbx", ".usdz", ".usdc", ".usda", ".usd", ".dae", ".wrl", ".vrml", ".3mf", ".zip")
MESH_ENDINGS = PLAIN_ENDINGS + SCENE_ENDINGS
# Those that keep the most of a model come first.
_FULLEST = (".vrm", ".glb", ".gltf", ".fbx", ".obj", ".usdz", ".usdc", ".usda", ".usd", ".dae")
BY_PREFERENCE = (*_FULLEST, ".ply", ".wrl", ".vrml", ".3mf", ".stl", ".off")
UNPACKED_PREFIX = "autorig-unpacked-"  # of the folder that an archive is read from
