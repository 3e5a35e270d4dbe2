"""Reading what autorig wrote as a user's program would, without autorig's readers."""

import json
import wave

import numpy as np


def read_json(path):
    return json.loads(path.read_bytes())


def obj_vertices(path):
    return np.array([line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v ")], float)


def gltf(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])


def target_names(path):
    return {name for mesh in gltf(path)["meshes"] for name in mesh.get("extras", {}).get("targetNames", ())}


def glb_size(path):
    """The diagonal of the box round the mesh."""
    document = gltf(path)
    boxes = [document["accessors"][each["attributes"]["POSITION"]] for each in document["meshes"][0]["primitives"]]
    return np.linalg.norm(np.ptp([box[end] for box in boxes for end in ("min", "max")], axis=0))


def in_rig(rig, position):
    return (rig.to_rig @ (*position, 1))[:3]


def said_in(folder):
    """What a person has said in a rig's tags.json."""
    tags = read_json(folder / "tags.json")
    return {section: tags.get(section, {}) for section in ("landmarks", "points", "markers", "parts")}


def write_take(folder):
    """A script in which the mouth opens, and a tone to go with it."""
    (folder / "act.txt").write_text("open mouth frame 1 5 value 1\n")
    with wave.open(str(folder / "tone.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes((8000 * np.sin(np.arange(4000) / 5)).astype("<i2").tobytes())
    return folder / "act.txt", folder / "tone.wav"


def video_facts(path):
    """Its width in pixels, and whether it has sound."""
    import av

    with av.open(str(path)) as video:
        return video.streams.video[0].width, bool(video.streams.audio)
