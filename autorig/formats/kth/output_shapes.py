"""The blend shapes and the muscles in output.xml."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.files.numbers import as_integers, read_numbers
from autorig.formats.files.spelling import rows_text
from autorig.formats.files.xml_files import Element, Tables, add, attribute, child, text_of
from autorig.mpeg4.shapes import EXPRESSION_FAP, EXPRESSIONS, VISEME_FAP, VISEMES
from autorig.rig.muscles.record import Muscles
from autorig.rig.posing import Shape
from autorig.rig.rules import Factor

_OFFSET_DECIMALS, _DECIMALS = 4, 6
_SELECTIONS = {
    name: {"fap": str(fap), "select": str(number)}
    for fap, names, first in ((VISEME_FAP, VISEMES, 0), (EXPRESSION_FAP, EXPRESSIONS, 1))
    for number, name in enumerate(names, first)
}


def table_text(table: Floats | Integers, decimals: int = _DECIMALS) -> bytes:
    """Rows go one to a line. A plain list goes on one line."""
    decimals *= table.dtype.kind == "f"
    return rows_text(table[None], decimals)[:-1] if table.ndim == 1 else b"\n" + rows_text(table, decimals)


def add_shapes(root: Element, tables: Tables, shapes: Mapping[str, Shape]) -> None:
    parent = add(root, "shapes")
    for name, shape in shapes.items():
        element = add(parent, "shape", name=name, **_SELECTIONS.get(name, {}))
        tables.add(element, "vertices", partial(rows_text, shape.vertices[None]))
        tables.add(element, "offsets", partial(table_text, shape.offsets, _OFFSET_DECIMALS))
        for factor in shape.rule:
            gains = rows_text(np.array([[*factor.gains.values()]]), _DECIMALS).decode()
            add(element, "factor", gains, bias=str(factor.bias), shapes=" ".join(factor.gains))


def add_muscles(root: Element, tables: Tables, muscles: Muscles | None) -> None:
    if muscles is not None:
        parent = add(root, "muscles")
        for name, array in muscles.to_arrays().items():
            kind, decimals = ("real", _DECIMALS) if array.dtype.kind == "f" else ("integer", 0)
            size = " ".join(map(str, array.shape))
            text = partial(rows_text, array.reshape(1, -1), decimals)
            tables.add(parent, "array", text, name=name, type=kind, size=size)


def read_shapes(root: Element) -> dict[str, Shape]:
    return {
        attribute(each, "name"): Shape(
            as_integers(_numbers(child(each, "vertices"))),
            _numbers(child(each, "offsets")).reshape(-1, 3),
            tuple(map(_factor, each.iter("factor"))),
        )
        for each in root.iter("shape")
    }


def _factor(element: Element) -> Factor:
    gains = zip(attribute(element, "shapes").split(), _numbers(element).tolist(), strict=True)
    return Factor(dict(gains), float(attribute(element, "bias")))


def read_muscles(root: Element, vertex_count: int) -> Muscles | None:
    arrays = {}
    for each in root.iter("array"):
        values = _numbers(each).reshape(as_integers(read_numbers(attribute(each, "size"))).tolist())
        arrays[attribute(each, "name")] = (
            values if attribute(each, "type") == "real" else np.asarray(as_integers(values))
        )
    return Muscles.from_arrays(arrays, vertex_count) if arrays else None


def _numbers(element: Element) -> Floats:
    return read_numbers(text_of(element))
