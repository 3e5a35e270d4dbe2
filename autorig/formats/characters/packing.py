"""Packs a character's file so that it needs no other file."""

from pathlib import Path
from urllib.parse import unquote

from autorig.formats.exports.fbx.document import Document, record
from autorig.formats.exports.glb.container import Container
from autorig.formats.files import limits
from autorig.formats.meshes.arrays import damage_reported
from autorig.formats.meshes.fbx import nodes
from autorig.formats.meshes.fbx.reader import file_of
from autorig.formats.meshes.fbx.scene import Scene, clusters
from autorig.formats.meshes.gltf.buffers import MESHOPT, Gltf, open_gltf
from autorig.formats.meshes.images import image_file
from autorig.rig.record import Character

_FIRST_WITH_IDS = 7000  # FBX before this names its objects in another way
_KINDS = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"RIFF": "image/webp"}


def gltf_character(path: Path, data: bytes) -> Character | None:
    """None if it has no skeleton."""
    with damage_reported(path, "a glTF mesh"):
        file = open_gltf(path, data)
        if not file.tree.get("skins"):
            return None
        is_vrm = {"VRM", "VRMC_vrm"} & set(file.tree.get("extensions", ()))
        whole = data.startswith(b"glTF") and not any(
            "uri" in each for kind in ("buffers", "images") for each in file.tree.get(kind, ())
        )
        return Character(".vrm" if is_vrm else ".glb", data if whole else _packed(file).encoded())


def _packed(file: Gltf) -> Container:
    """With its buffers in one, which also holds the images that lay beside it."""
    tree, container = file.tree, Container(file.tree)
    stored = [index for index, each in enumerate(tree["buffers"]) if "uri" in each or (index == 0 and file.binary)]
    starts = {index: container.add_bytes(file.buffer(index)) for index in stored}
    others = [index for index in range(len(tree["buffers"])) if index not in starts]  # meshopt's, which hold nothing
    for view in tree["bufferViews"]:
        for place in (view, *(view["extensions"][name] for name in MESHOPT if name in view.get("extensions", ()))):
            if (index := place["buffer"]) in starts:
                place |= {"buffer": 0, "byteOffset": place.get("byteOffset", 0) + starts[index]}
            else:
                place["buffer"] = 1 + others.index(index)
    tree["buffers"] = [{}, *(tree["buffers"][index] for index in others)]
    for image in tree.get("images", ()):
        if not image.get("uri", "data:").startswith("data:") and (data := image_file(file.path, unquote(image["uri"]))):
            kind = next((kind for start, kind in _KINDS.items() if data.startswith(start)), None)
            if kind:
                del image["uri"]
                image |= {"mimeType": kind, "bufferView": container.add_view(data)}
    return container


def fbx_character(path: Path, data: bytes) -> Character | None:
    """None if it has no skeleton, or is of version 6. Textures that lie beside it are embedded."""
    with damage_reported(path, "an FBX mesh"):
        scene = Scene(path, nodes.parse(path, data))
        if scene.root.values[0] < _FIRST_WITH_IDS or not any(
            any(clusters(geometry)) for _, geometry in scene.surfaces()
        ):
            return None
        videos = [thing for thing in scene.things.values() if thing.node.name == "Video"]
        embedded, size = {file_of(video) for video in videos if video.node.first("Content").content()}, len(data)
        for video in videos:
            if file_of(video) not in embedded and (content := image_file(path, file_of(video))):
                embedded.add(file_of(video))
                limits.check_unpacked(path, size := size + len(content))
                video.node.children = [each for each in video.node.children if each.name != "Content"]
                video.node.children.append(record("Content", nodes.Raw(content)))
        return Character(
            ".fbx", data if size == len(data) else Document(scene.root, data.startswith(nodes.MAGIC)).encoded()
        )
