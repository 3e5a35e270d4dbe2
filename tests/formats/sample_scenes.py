"""Small scenes in the formats that have a hierarchy. Each holds the quad and the triangle of `CORNERS`."""

import base64
import io
import struct
import zipfile
import zlib

import numpy as np

from tests.formats.sample_inputs import CORNERS, image

UVS = [[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5]]
POLYGONS = [0, 1, 2, 3, 0, 3, 4]


def fbx_properties(**values):
    rows = [("P", [name.replace("_", " "), "", "", "", *np.ravel(value).tolist()]) for name, value in values.items()]
    return ("Properties70", [], rows)


def fbx_records(*, model=None, settings=None, objects=(), links=(), content=True):
    """Records as (name, values, children). An object's label is a pair of its class and its name."""
    mapping = [("MappingInformationType", ["ByPolygonVertex"]), ("ReferenceInformationType", ["IndexToDirect"])]
    geometry = [
        ("Vertices", [CORNERS.ravel()]),
        ("PolygonVertexIndex", [np.int32([0, 1, 2, -4, 0, 3, -5])]),
        ("Edges", [np.int32([0])]),
        ("LayerElementUV", [0], [*mapping, ("UV", [np.ravel(UVS)]), ("UVIndex", [np.int32(POLYGONS)])]),
    ]
    things = [
        ("Model", [1, ("Model", "head"), "Mesh"], [fbx_properties(**model or {})]),
        ("Geometry", [2, ("Geometry", ""), "Mesh"], geometry),
        ("Material", [3, ("Material", "skin"), ""], [fbx_properties(DiffuseColor=[0.5, 0.25, 0.0])]),
        ("Texture", [4, ("Texture", "map"), ""], [("RelativeFilename", ["..\\art\\skin.png"])]),
        ("Video", [5, ("Video", "map"), "Clip"], [("Content", [image()])] if content else []),
    ]
    links = [("OO", 1, 0), ("OO", 2, 1), ("OO", 3, 1), ("OP", 4, 3, "DiffuseColor"), ("OO", 5, 4), *links]
    return [
        ("FBXHeaderExtension", [], [("FBXVersion", [7400])]),
        ("GlobalSettings", [], [fbx_properties(**settings or {})]),
        ("Objects", [], [*things, *objects]),
        ("Connections", [], [("C", list(link)) for link in links]),
    ]


def ascii_fbx(records, top=True):
    def spelled(value):
        if isinstance(value, np.ndarray):
            return f"*{value.size} {{\na: {','.join(map(str, value.tolist()))}\n}}"
        if isinstance(value, bytes):
            return f', \n"{base64.b64encode(value).decode()}"'
        return (
            f'"{"::".join(value)}"'
            if isinstance(value, tuple)
            else f'"{value}"'
            if isinstance(value, str)
            else str(value)
        )

    lines = ["; FBX 7.4.0 project file"] * top
    for name, values, *children in records:
        lines.append(
            f"{name}: {', '.join(map(spelled, values))}"
            + (f" {{\n{ascii_fbx(children[0], False)}}}" if children else "")
        )
    return "\n".join(lines) + "\n"


def binary_fbx(records, version=7400):
    header = "<QQQB" if version >= 7500 else "<IIIB"

    def packed(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(value.tobytes())
            return (b"i" if value.dtype == np.int32 else b"d") + struct.pack("<III", value.size, 1, len(data)) + data
        if isinstance(value, int | float):
            return b"L" + struct.pack("<q", value) if isinstance(value, int) else b"D" + struct.pack("<d", value)
        data = (
            value
            if isinstance(value, bytes)
            else (value if isinstance(value, str) else "\0\1".join(value[::-1])).encode()
        )
        return (b"R" if isinstance(value, bytes) else b"S") + struct.pack("<I", len(data)) + data

    def listed(nodes, at):
        data = b""
        for name, values, *children in nodes:
            body = b"".join(map(packed, values))
            start = at + len(data) + struct.calcsize(header) + len(name) + len(body)
            inner = listed(children[0], start) if children else b""
            data += (
                struct.pack(header, start + len(inner), len(values), len(body), len(name))
                + name.encode()
                + body
                + inner
            )
        return data + bytes(struct.calcsize(header))

    return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version) + listed(records, 27)


def _rows(table):
    return ",\n".join(" ".join(map(str, row)) for row in np.array(table).tolist())


VRML = f"""#VRML V2.0 utf8
# a {{ comment
DEF face Transform {{ children [ Shape {{
  appearance Appearance {{ material Material {{ diffuseColor 0.5 0.25 0 emissiveColor 0 0 0 }}
    texture ImageTexture {{ url [ "skin.png" ] }} }}
  geometry IndexedFaceSet {{ solid FALSE
    coordIndex [ 0, 1, 2, 3, -1, 0, 3, 4 ]
    coord Coordinate {{ point [ {_rows(CORNERS)} ] }}
    texCoord TextureCoordinate {{ point [ {_rows(UVS)} ] }}
}} }} ] translation 0 0 10 }}
"""
OLD_VRML = f"""#VRML V1.0 ascii
DEF face Separator {{ Translation {{ translation 0 0 10 }} Texture2 {{ filename "skin.png" }}
  Coordinate3 {{ point [ {_rows(CORNERS)} ] }} TextureCoordinate2 {{ point [ {_rows(UVS[::-1])} ] }}
  IndexedFaceSet {{ coordIndex [ 0, 1, 2, 3, -1, 0, 3, 4, -1 ] textureCoordIndex [ 4, 3, 2, 1, -1, 4, 1, 0, -1 ] }}
}}
"""
USDA = f"""#usda 1.0
def Xform "Root" {{
  double3 xformOp:translate = (0, 0, 10)
  uniform token[] xformOpOrder = ["xformOp:translate"]
  def Mesh "face" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    point3f[] points = {[*map(tuple, CORNERS.tolist())]}
    int[] faceVertexCounts = [4, 3]
    int[] faceVertexIndices = {POLYGONS}
    texCoord2f[] primvars:st = {[*map(tuple, UVS)]} (interpolation = "faceVarying")
    int[] primvars:st:indices = {POLYGONS}
    rel material:binding = </Root/skin>
  }}
  def Mesh "hidden" {{
    token visibility = "invisible"
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
  }}
  def Material "skin" {{
    token outputs:surface.connect = </Root/skin/surface.outputs:surface>
    def Shader "surface" {{
      uniform token info:id = "UsdPreviewSurface"
      color3f inputs:diffuseColor.connect = </Root/skin/image.outputs:rgb>
      token outputs:surface
    }}
    def Shader "image" {{
      uniform token info:id = "UsdUVTexture"
      asset inputs:file = @skin.png@
      float3 outputs:rgb
    }}
  }}
}}
"""


def _source(name, table, axes):
    flat = " ".join(map(str, np.ravel(table)))
    names = "".join(f'<param name="{axis}" type="float"/>' for axis in axes)
    return f"""<source id="{name}"><float_array id="{name}-a" count="{np.size(table)}">{flat}</float_array>
      <technique_common><accessor source="#{name}-a" count="5" stride="{len(axes)}">{names}</accessor>
      </technique_common></source>"""


DAE = f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>skin.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
  <newparam sid="s"><surface type="2D"><init_from>i</init_from></surface></newparam>
  <newparam sid="p"><sampler2D><source>s</source></sampler2D></newparam>
  <technique sid="c"><phong><diffuse><texture texture="p" texcoord="uv"/></diffuse></phong></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="face"><mesh>{_source("xyz", CORNERS, "XYZ")}{_source("st", UVS, "ST")}
  <vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
  <polylist count="2" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
  <input semantic="TEXCOORD" source="#st" offset="0" set="0"/><vcount>4 3</vcount><p>0 1 2 3 0 3 4</p></polylist>
</mesh></geometry></library_geometries>
<library_controllers><controller id="c"><skin source="#face">
  <bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 10 0 0 0 1</bind_shape_matrix></skin></controller></library_controllers>
<library_visual_scenes><visual_scene id="scene"><node id="n"><instance_controller url="#c"><bind_material>
  <technique_common><instance_material symbol="m" target="#m"/></technique_common>
</bind_material></instance_controller></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>
"""


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()
