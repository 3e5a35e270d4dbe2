"""A game character of our own making: a head on a box, with the usual joints, shapes of its own and an animation."""

import numpy as np

from autorig.formats.exports.glb.container import Container
from autorig.mesh.colour import colours_at
from autorig.mesh.material import to_linear
from autorig.mesh.normals import vertex_normals

EYE_HEIGHT = 1.62  # m
STRIDE = 1.2  # metres in a second of the walk, which also nods
NOD = 0.3  # radians, one second into the animation
_TRUNK = {"Hips": 0.95, "Spine": 1.05, "Spine1": 1.18, "Spine2": 1.3, "Neck": 1.45, "Head": 1.55}


def _joints():
    """Each joint's parent and place."""
    joints = {name: (up, (0, y, -0.08)) for up, (name, y) in zip([None, *_TRUNK], _TRUNK.items(), strict=False)}

    def chain(parent, side, names, start, step):
        for count, name in enumerate(names):
            joints[side + name], parent = (parent, np.add(start, np.multiply(count, step))), side + name

    for side, x in (("Left", 1), ("Right", -1)):
        chain("Head", side, ["Eye"], (0.031 * x, EYE_HEIGHT, 0.007), 0)
        chain("Spine2", side, ["Shoulder", "Arm", "ForeArm", "Hand"], (0.05 * x, 1.4, -0.08), (0.2 * x, 0, 0))
        chain("Hips", side, ["UpLeg", "Leg", "Foot", "ToeBase"], (0.1 * x, 0.9, -0.08), (0, -0.3, 0))
        for row, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky")):
            chain(side + "Hand", side, [f"Hand{finger}{k}" for k in "123"], (0.7 * x, 1.4, -row / 40), (x / 40, 0, 0))
    return joints


JOINTS = _joints()


def _vertex_colours(mesh):
    colours, count = np.zeros((len(mesh.vertices), 3)), len(mesh.triangles)
    for corner, weights in enumerate(np.eye(3)):
        colours[mesh.triangles[:, corner]] = colours_at(mesh, np.arange(count), np.tile(weights, (count, 1)))[:, :3]
    return colours


def humanoid(mesh, extensions=None):
    """A glTF container around an upright head in cm. Its own shapes, `tall` and `cheekPuff`, both lift the crown."""
    file = Container({"asset": {"version": "2.0"}, "extras": {"studio": [], "take": 3}})
    names = list(JOINTS)
    for name, (parent, place) in JOINTS.items():
        node = file.add(
            "nodes", {"name": name, "translation": np.subtract(place, JOINTS[parent][1] if parent else 0).tolist()}
        )
        if parent:
            file.document["nodes"][names.index(parent)].setdefault("children", []).append(node)
    binds = np.tile(np.eye(4), (len(names), 1, 1))
    binds[:, 3, :3] = [np.negative(place) for _, place in JOINTS.values()]
    file.add(
        "skins", {"joints": list(range(len(names))), "inverseBindMatrices": file.add_numbers(binds.reshape(-1, 16))}
    )

    def part(name, places, triangles, joint, colours):
        attributes = {
            "POSITION": file.add_attribute(places, bounded=True),
            "NORMAL": file.add_attribute(vertex_normals(places, triangles)),
            "COLOR_0": file.add_attribute(to_linear(colours)),
            "JOINTS_0": file.add_whole_attribute(
                np.tile([names.index(joint), 0, 0, 0], (len(places), 1)).astype("<u2")
            ),
            "WEIGHTS_0": file.add_attribute(np.tile([1.0, 0, 0, 0], (len(places), 1))),
        }
        material = file.add("materials", {"name": name, "pbrMetallicRoughness": {"metallicFactor": 0}})
        primitive = {"attributes": attributes, "indices": file.add_triangles(triangles), "material": material}
        added = file.add("meshes", {"name": name, "primitives": [primitive]})
        return file.add("nodes", {"name": name, "mesh": added, "skin": 0})

    places = mesh.vertices / 100 + (0, EYE_HEIGHT, 0)
    head = part("skin", places, mesh.triangles, "Head", _vertex_colours(mesh))
    lift = file.add_offsets(np.outer(np.maximum(places[:, 1] - EYE_HEIGHT - 0.06, 0), (0, 0.3, 0)))
    file.document["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": lift}] * 2
    file.document["meshes"][0] |= {"extras": {"targetNames": ["tall", "cheekPuff"]}, "weights": [0, 0]}
    corners = np.array([[-0.2, 0, 0], [0.2, 0, 0], [0, 1.4, -0.08], [0, 0, -0.2]])
    coat = part("coat", corners, np.array([[0, 1, 2], [1, 3, 2], [3, 0, 2], [0, 3, 1]]), "Hips", np.full((4, 3), 0.3))
    file.add("scenes", {"nodes": [file.add("nodes", {"name": "Armature", "children": [0, head, coat]})]})
    times = file.add_numbers(np.array([[0.0], [1.0]]), bounded=True)
    turns = file.add_numbers(np.array([[0, 0, 0, 1], [np.sin(NOD / 2), 0, 0, np.cos(NOD / 2)]]))
    channel = {"sampler": 0, "target": {"node": names.index("Head"), "path": "rotation"}}
    file.add("animations", {"name": "nod", "samplers": [{"input": times, "output": turns}], "channels": [channel]})
    strides = file.add_numbers(np.array([[0, 0, 0], [0, 0, STRIDE]]) + JOINTS[names[0]][1])
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    samplers = [{"input": times, "output": strides}, {"input": times, "output": turns}]
    swing = {"sampler": 1, "target": {"node": names.index("Head"), "path": "rotation"}}
    file.add("animations", {"name": "Walking", "samplers": samplers, "channels": [channel, swing]})
    file.document["scene"] = 0
    if extensions:
        file.use(*extensions)
        file.document["extensions"] = extensions
    return file
