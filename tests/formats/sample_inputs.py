"""Small input files and a toy face, built for the tests of the readers."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

from autorig.mesh.record import Mesh

CORNERS = np.array([[0, 0, 0], [1.5, 0, 0], [1.5, 1.25, 0], [0, 1.25, 0.5], [-2, 0.5, 0.25]])
OBJ = (
    "mtllib head.mtl\n"
    + "".join("v {} {} {}\n".format(*row) for row in CORNERS)
    + "vt 0 0\nvt 0.5 0\nvt 0.5 1\nvt 0 1\ng left cheek\nusemtl skin\nf 1/1 2/2 3/3 4/4\ng ear\nf 1/1 4/4 5/2\n"
)
MTL = "newmtl skin\nKd 0.5 0.25 0.125\nNs 12.5\nmap_Kd skin.png\n"
OFF = "OFF\n5 2 0\n" + "".join("{} {} {}\n".format(*row) for row in CORNERS) + "4 0 1 2 3\n3 0 3 4\n"
STL = (
    "solid head\n"
    + "".join(
        "facet normal 0 0 1\nouter loop\n"
        + "".join("  vertex {} {} {}\n".format(*CORNERS[i]) for i in face)
        + "endloop\nendfacet\n"
        for face in ((0, 1, 2), (0, 2, 3))
    )
    + "endsolid head\n"
)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def image(kind="PNG", colour=(200, 100, 50), size=(4, 2)):
    buffer = io.BytesIO()
    Image.new("RGBA" if len(colour) == 4 else "RGB", size, colour).save(buffer, kind)
    return buffer.getvalue()


def ply(encoding, elements, comments=""):
    """`elements` gives each name its property lines and its rows, in which a list is a list."""
    codes = {"float": "f", "double": "d", "uchar": "B", "int": "i"}
    header, body = f"ply\nformat {encoding} 1.0\n{comments}", b""
    for name, (properties, rows) in elements.items():
        header += f"element {name} {len(rows)}\n" + "".join(f"property {line}\n" for line in properties)
        for row in rows:
            layout, numbers = "", []
            for words, value in zip(map(str.split, properties), row, strict=True):
                listed = words[0] == "list"
                layout += codes[words[1]] + codes[words[2]] * len(value) if listed else codes[words[0]]
                numbers += [len(value), *value] if listed else [value]
            if encoding == "ascii":
                body += " ".join(map(str, numbers)).encode() + b"\n"
            else:
                body += struct.pack((">" if "big" in encoding else "<") + layout, *numbers)
    return f"{header}end_header\n".encode() + body


PLY_VERTICES = (["float x", "float y", "double z"], CORNERS.tolist())
PLY_FACES = (["list uchar int vertex_indices"], [[[0, 1, 2, 3]], [[0, 3, 4]]])


def gltf_tree():
    """A textured triangle under a parent that is turned a quarter about z, and the buffer that it needs."""
    arrays = [np.float32(CORNERS[:3]), np.float32([[0, 0], [1, 0], [1, 0.25]]), np.uint32([0, 1, 2])]
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"children": [1], "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "translation": [0, 0, 10]},
            {"name": "head", "mesh": 0, "scale": [2, 2, 2]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}]}],
        "materials": [{"name": "skin", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": data_uri(image("JPEG"))}],
        "accessors": [],
        "bufferViews": [],
        "buffers": [{}],
    }
    buffer = bytearray()
    for array in arrays:
        add_accessor(tree, buffer, array)
    return tree, buffer


def add_accessor(tree, buffer, array):
    kind = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array.size // len(array)]
    component = 5126 if array.dtype.kind == "f" else 5125
    index = len(tree["accessors"])
    tree["accessors"].append({"bufferView": index, "count": len(array), "type": kind, "componentType": component})
    tree["bufferViews"].append({"buffer": 0, "byteOffset": len(buffer), "byteLength": array.nbytes})
    buffer += array.tobytes()
    return index


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def glb(tree, buffer):
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer), b"BIN\0") + buffer
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def echo(radii, extra=""):
    """A Cyberware scan of (longitudes, latitudes) radii in mm, NaN for no reading, with rows 2 mm apart."""
    columns, rows = radii.shape
    header = (
        f"Cyberware Digitizer Data\nNAME=\nSPACE=CYLINDRICAL\n{extra}NLG={columns}\n"
        f"LGINCR={round(2e6 * np.pi / columns)}\nNLT={rows}\nLTINCR=2000\nRSHIFT=3\nLGSHIFT=0\nDATA=\n"
    )
    return header.encode() + np.where(np.isnan(radii), -32768, radii * 125).astype(">i2").tobytes()


def on_face(x, y):
    """The point of a toy face, in mm, seen at (x, y) from the front. Its nose drops away under its tip."""
    nose = 24 * np.exp(-((x / 12) ** 2) - (y / np.where(y > 0, 30, 9)) ** 2)
    sockets = 9 * np.exp(-(((np.abs(x) - 32) / 16) ** 2) - ((y - 36) / 12) ** 2)
    return np.stack([x, y, 80 - x**2 / 160 - y**2 / 900 + nose - sockets], axis=-1)


def face_mesh():
    x, y = np.meshgrid(np.linspace(-75, 75, 51), np.linspace(-81, 81, 55))
    first = (np.arange(54)[:, None] * 51 + np.arange(50)).reshape(-1, 1)
    return Mesh.from_faces(on_face(x.ravel(), y.ravel()), first + np.array([0, 1, 52, 51]))


def ibug_points():
    """(68, 3) points of the toy face in iBUG's order."""

    def ring(x, y, width, height, count):
        angles = np.arange(count) * 2 * np.pi / count
        return np.c_[x - width * np.cos(angles), y + height * np.sin(angles)]

    brow = np.c_[np.linspace(12, 56, 5), [50, 54, 56, 54, 50]]
    jaw = ring(0, 30, 70, -100, 32)[:17]
    nose = [(0, 36), (0, 24), (0, 12), (0, 0), (-14, -10), (-7, -12), (0, -13), (7, -12), (14, -10)]
    eyes = ring(-31, 36, 15, 5, 6), ring(31, 36, 15, 5, 6)
    flat = np.vstack([jaw, brow[::-1] * [-1, 1], brow, nose, *eyes, ring(0, -34, 26, 9, 12), ring(0, -34, 21, 2, 8)])
    return on_face(*flat.T)
