"""The names that people give to landmarks: the product's own, in any word order, and those of anthropometry."""

import re
from collections.abc import Sequence

from autorig.errors import InputError
from autorig.formats.files.text import quoted
from autorig.formats.landmarks.record import FileFault, Mark, Position
from autorig.mpeg4.points import POINTS, Point, find_point

# A feature point, on the left or the midline, and other names for it. Short ones are Farkas's abbreviations.
_OTHER_NAMES = {
    Point.CHIN: "menton, me, gnathion, gn, chin bottom",
    Point.UPPER_LIP_INNER: "stomion superius",
    Point.LOWER_LIP_INNER: "stomion inferius",
    Point.CHIN_FRONT: "pogonion, pg, pog",
    Point.LEFT_JAW_ANGLE: "gonion, go",
    Point.LEFT_UPPER_LID: "palpebrale superius, ps, upper eyelid",
    Point.LEFT_LOWER_LID: "palpebrale inferius, pi, lower eyelid",
    Point.LEFT_PUPIL: "eye center, eye centre",
    Point.LEFT_EYE_OUTER: "exocanthion, ectocanthion, ex, outer canthus, lateral canthus, outer eye corner",
    Point.LEFT_EYE_INNER: "endocanthion, entocanthion, en, inner canthus, medial canthus, inner eye corner",
    Point.LEFT_BROW_MIDDLE: "superciliare, sci",
    Point.UPPER_LIP: "labiale superius, labrale superius, ls",
    Point.LOWER_LIP: "labiale inferius, labrale inferius, li",
    Point.LEFT_MOUTH_CORNER: "cheilion, chelion, ch, mouth, lip corner",
    Point.LEFT_CUPIDS_BOW: "crista philtri, cph",
    Point.LEFT_NOSTRIL_WING: "alare, al",
    Point.NOSE_TIP: "pronasale, prn, nosetip",
    Point.LEFT_NOSTRIL_BASE: "subalare, sbal",
    Point.NOSE_BASE: "subnasale, sn",
    Point.LEFT_EAR_TOP: "superaurale, sa",
    Point.LEFT_EAR_BACK: "postaurale, pa",
    Point.LEFT_EARLOBE: "subaurale, sba",
    Point.LEFT_EAR_LOWER_JOIN: "otobasion inferius, obi",
    Point.LEFT_EAR_UPPER_JOIN: "otobasion superius, obs",
    Point.HAIRLINE: "trichion, tr",
    Point.HEAD_BACK: "opisthocranion, op",
}
_NO_FEATURE_POINT = {"nasion", "sellion", "glabella", "stomion", "sublabiale", "tragion", "zygion", "euryon"}
_SIDES = {"l": "left", "lt": "left", "r": "right", "rt": "right"}
_FILLERS = {"of", "the", "point"}


def _words(name: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).lower()
    return frozenset(_SIDES.get(word, word) for word in re.findall(r"[^\W_]+", spaced)) - _FILLERS


def _ids_by_words() -> dict[frozenset[str], str]:
    ids = {_words(point.name): point.id for point in POINTS.values()}
    for point, names in _OTHER_NAMES.items():
        mirror = POINTS[point].mirror
        for name in names.split(", "):
            if mirror == point:
                ids[_words(name)] = point
            else:
                ids[_words(f"left {name}")], ids[_words(f"right {name}")] = point, mirror
    return ids


_IDS = _ids_by_words()


def known_point(name: str) -> str | None:
    """The id of the feature point that a name means, if any."""
    name = name.strip()
    if re.fullmatch(r"(?i)(fp[_ -]?)?\d+[._, -]\d+", name):
        try:
            return find_point(name)
        except InputError:
            return None
    return _IDS.get(_words(name))


def by_name(marks: Sequence[Mark], strict: bool, notes: list[str]) -> dict[str, Position]:
    """Positions by feature point id. If `strict`, an unknown name is an error; otherwise it gives a note."""
    found: dict[str, Mark] = {}
    unused = []
    has_menton = any(mark.position and _words(mark.name) in ({"menton"}, {"me"}) for mark in marks)
    for mark in marks:
        point = known_point(mark.name)
        if has_menton and _words(mark.name) in ({"gnathion"}, {"gn"}):  # some schools tell the two apart
            unused.append(mark.name)
        elif point is None:
            if strict and not _words(mark.name) & _NO_FEATURE_POINT:
                raise unknown_name_fault(mark)
            if mark.position:
                unused.append(mark.name)
        elif mark.position:
            if point in found:
                hint = " A spreadsheet turns 2.10 into 2.1, so use names there." if mark.line else ""
                raise FileFault(
                    f"{quoted(found[point].name)} and {quoted(mark.name)} are both point {point}. Remove one.{hint}",
                    mark.line,
                )
            found[point] = mark
    if unused:
        listed = ", ".join(map(quoted, unused[:8])) + (f" and {len(unused) - 8} more" if len(unused) > 8 else "")
        notes.append(f"these landmarks are not feature points, and were not used: {listed}.")
    return {point: mark.position for point, mark in found.items() if mark.position}


def unknown_name_fault(mark: Mark) -> FileFault:
    """What to say of a name that means no feature point."""
    if known_point(f"left {mark.name}"):
        return FileFault(f"landmark {quoted(mark.name)} has no side. Add left or right, the face's own.", mark.line)
    try:
        find_point(mark.name[:200])
    except InputError as error:
        return FileFault(str(error), mark.line)
    return FileFault(f"unknown landmark name {quoted(mark.name)}. Use a name such as nose_tip.", mark.line)
