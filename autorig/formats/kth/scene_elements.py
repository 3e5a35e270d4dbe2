"""The hierarchy, cameras and lights as XML. The scene description and output.xml spell them alike."""

from typing import cast

from autorig.formats.files.numbers import parse_number
from autorig.formats.files.xml_files import Element, add, attribute, child, text_of
from autorig.rig.scene import Camera, GeometryNode, GroupKind, Light, Scene, TransformGroup, Vector


def add_scene_graph(parent: Element, scene: Scene) -> Element:
    graph = add(parent, "scene_graph")
    _add_branch(graph, scene.root)
    return graph


def add_cameras_and_lights(parent: Element, scene: Scene) -> None:
    cameras = add(parent, "cameras")
    for camera in scene.cameras:
        element = add(cameras, "camera")
        add(element, "name", camera.name)
        for tag in ("position", "direction", "up"):
            _add_triple(add(element, tag), "vec3", "xyz", getattr(camera, tag))
        add(element, "vertical_fov", _spelled(camera.vertical_fov))
        add(element, "aspect_ratio", _spelled(camera.aspect_ratio))
        depth = add(element, "depth_range")
        add(depth, "near", _spelled(camera.near))
        add(depth, "far", _spelled(camera.far))
    lights = add(parent, "lights")
    for light in scene.lights:
        element = add(lights, "ambient" if light.direction is None else "directional")
        if light.direction is not None:
            _add_triple(add(element, "direction"), "vec3", "xyz", light.direction)
        _add_triple(add(element, "color"), "rgb", "rgb", light.colour)
        add(element, "intensity", _spelled(light.intensity))


def read_scene(root: Element) -> Scene:
    """The scene under a valid root element. A bad number raises ValueError, which names its line."""
    cameras = tuple(
        Camera(
            name=text_of(child(element, "name")).strip(),
            position=_triple(element, "position/vec3", "xyz"),
            direction=_triple(element, "direction/vec3", "xyz"),
            up=_triple(element, "up/vec3", "xyz"),
            vertical_fov=_number(child(element, "vertical_fov")),
            aspect_ratio=_number(child(element, "aspect_ratio")),
            near=_number(child(element, "depth_range/near")),
            far=_number(child(element, "depth_range/far")),
        )
        for element in root.findall("cameras/camera")
    )
    lights = tuple(
        Light(
            direction=_triple(element, "direction/vec3", "xyz") if element.tag == "directional" else None,
            colour=_triple(element, "color/rgb", "rgb"),
            intensity=_number(child(element, "intensity")),
        )
        for element in root.findall("lights/*")
    )
    return Scene(root=_branch(child(root, "scene_graph/transform_group")), cameras=cameras, lights=lights)


def _add_branch(parent: Element, group: TransformGroup) -> None:
    element = add(parent, "transform_group", name=group.name, type=group.kind)
    for node in group.children:
        if isinstance(node, GeometryNode):
            add(element, "geometry_node", name=node.name, object=node.group)
        else:
            _add_branch(element, node)


def _branch(element: Element) -> TransformGroup:
    children = tuple(
        GeometryNode(attribute(node, "name"), attribute(node, "object"))
        if node.tag == "geometry_node"
        else _branch(node)
        for node in element.findall("*")
    )
    return TransformGroup(attribute(element, "name"), cast(GroupKind, attribute(element, "type").strip()), children)


def _add_triple(parent: Element, tag: str, keys: str, values: Vector) -> None:
    add(parent, tag, **{key: _spelled(value) for key, value in zip(keys, values, strict=True)})


def _triple(parent: Element, path: str, keys: str) -> Vector:
    first, second, third = (_number(child(parent, path), key) for key in keys)
    return first, second, third


def _spelled(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _number(element: Element, key: str | None = None) -> float:
    text = text_of(element) if key is None else attribute(element, key)
    try:
        return parse_number(text.strip(), ",.")
    except ValueError as error:
        raise ValueError(f"line {element.sourceline}: {error}") from error
