"""Measures the verdict: spoils heads and clicks, fits each, and counts the bad rigs that still pass as ok.

A rig is bad if, against the true neutral face, its points on the lids, eye corners, nose, lips and chin are more than
2 mm off on average, or one of them is more than 6 mm off, or a pose is broken: a pupil is covered at rest or shows in
a blink, or the open mouth is blocked by skin.

FOLDER adds heads to the synthetic ones: NAME.ply, NAME.truth.npz (`face`, the true vertices in mm, and `to_mm`, the
scan's transform to them) and one mean_face.npz (`names` of feature points, and the `index` of each in `face`).

--real adds published heads, each in a subfolder of its own, fitted as they come and without clicks. They have no true
points, so such a rig is bad if a pose is broken, if a point is over 8 mm from its click in a STEM.landmarks.json, or
if whoever looked at its preview has put a file named BAD into its subfolder.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from spoil import OF_CLICKS, OF_SHAPE, OF_TEXTURE, Subject, slipped
from threadpoolctl import threadpool_limits

from autorig.errors import InputError
from autorig.formats.job import read_job
from autorig.formats.meshes.endings import MESH_ENDINGS
from autorig.formats.meshes.reading import read_mesh
from autorig.formats.templates.folder import generic_template
from autorig.mesh.similarity import transform
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import FIVE_CLICKS, Point
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Rig, Tags
from autorig.rig.trial_poses import TRIAL_POSES
from autorig.synthetic import scan_like_head

SOUND, REAL = "sound", "real"
_CLICK_LIMIT = 0.8  # cm
_MEAN_LIMIT, _POINT_LIMIT = 0.2, 0.6  # cm
_ON_LIPS = (
    Point.UPPER_LIP_INNER,
    Point.LOWER_LIP_INNER,
    Point.LEFT_INNER_MOUTH_CORNER,
    Point.RIGHT_INNER_MOUTH_CORNER,
    Point.UPPER_LIP,
    Point.LOWER_LIP,
    Point.RIGHT_CUPIDS_BOW,
    Point.LEFT_CUPIDS_BOW,
)
_SCORED = (
    *FIVE_CLICKS,
    *_ON_LIPS,
    Point.LEFT_UPPER_LID,
    Point.RIGHT_UPPER_LID,
    Point.LEFT_LOWER_LID,
    Point.RIGHT_LOWER_LID,
    Point.RIGHT_EYE_INNER,
    Point.LEFT_EYE_INNER,
    Point.NOSE_BASE,
    Point.CHIN_FRONT,
)
_OUTCOMES = ("refused", "bad, review", "good, review", "good, ok", "BAD, OK")
_MODES: tuple[Literal["own", "template"], ...] = ("own", "template")


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    degree: float
    head: str
    subject: Subject
    clicked: bool
    mode: Literal["own", "template"]

    def fit(self) -> Rig:
        clicks = {name: tuple(click) for name, click in self.subject.clicks.items()} if self.clicked else {}
        return fit_mesh(self.subject.mesh, Tags(landmarks=clicks), generic_template(), Options(mesh=self.mode))


def synthetic_heads(seed: int) -> Iterator[tuple[str, Subject]]:
    for number in range(6):
        head = scan_like_head(
            6 * seed + number + 100,
            triangles=(50_000, 30_000)[number % 2],
            shut_eyes=number == 4,
            face_only=number in (1, 2),
            coloured=number % 3 != 2,
            posed=False,
        )
        yield f"synthetic {number}", Subject(head.mesh, head.points, {})


def folder_heads(folder: Path) -> Iterator[tuple[str, Subject]]:
    with np.load(folder / "mean_face.npz") as mean:
        index = dict(zip(map(str, mean["names"]), mean["index"], strict=True))
    for path in sorted(folder.glob("*.ply")):
        mesh = read_mesh(path).mesh
        with np.load(path.with_suffix(".truth.npz")) as truth:
            mesh = mesh.moved(transform(truth["to_mm"], mesh.vertices) / 10)
            yield path.stem, Subject(mesh, {name: truth["face"][row] / 10 for name, row in index.items()}, {})


def cases(heads: dict[str, Subject], seed: int, repeats: int) -> Iterator[Case]:
    """Each head as it is, with and without clicks, and each spoil on `repeats` heads. Sound clicks are 1-4 mm off."""
    random = np.random.default_rng(seed)

    def clicked(head: str) -> Subject:
        clicks = {name: slipped(heads[head], name, random.uniform(0.1, 0.4), random) for name in FIVE_CLICKS}
        return replace(heads[head], clicks=clicks)

    for (number, head), by_clicks in product(enumerate(heads), (True, False)):
        yield Case(SOUND, 0, head, clicked(head), by_clicks, _MODES[(number + by_clicks + seed) % 2])
    for kind, (spoiler, degrees) in (OF_SHAPE | OF_TEXTURE | OF_CLICKS).items():
        suitable = [head for head in heads if kind not in OF_TEXTURE or len(heads[head].mesh.uvs)]
        for number, (degree, _) in enumerate(product(degrees, range(repeats))):
            head, by_clicks = str(random.choice(suitable)), kind in OF_CLICKS or number % 2 == 0
            yield Case(
                kind, degree, head, spoiler(clicked(head), degree, random), by_clicks, _MODES[random.integers(2)]
            )


def errors(rig: Rig, subject: Subject) -> dict[str, float]:
    """A point that the rig leaves out is infinitely far off."""
    back = np.linalg.inv(rig.to_rig)
    return {
        name: float(np.linalg.norm(transform(back, rig.position(name)) - subject.truth[name]))
        if name in rig.points
        else np.inf
        for name in _SCORED
        if name in subject.truth
    }


def pose_is_broken(rig: Rig) -> bool:
    """Follows single lines of sight, and shares no check with the verdict. Hair and shells are left out."""
    mesh = rig.mesh.with_faces(~rig.mesh.faces_of(*(name for name, role in rig.parts.items() if role == Role.OTHER)))

    def sighted(pose: str, *points: str) -> tuple[Role | None, float]:
        """The part that is seen from the front between the points, and how far behind them it is."""
        vertices = rig.pose(TRIAL_POSES.get(pose))
        target = np.mean([rig.position(point, vertices) for point in points], axis=0)
        view = depth_map(vertices, mesh.triangles, centre=target, half=0.005, pixel=0.01)
        if (triangle := view.raster.triangle[0, 0]) < 0:
            return None, 0
        group = mesh.groups[mesh.face_groups[mesh.triangle_faces[triangle]]]
        return rig.parts[group], -float(view.behind(target[None])[0])

    for eye, pupil in ((Role.LEFT_EYE, Point.LEFT_PUPIL), (Role.RIGHT_EYE, Point.RIGHT_PUPIL)):
        if sighted("rest", pupil)[0] != eye or sighted("blink", pupil)[0] == eye:
            return True
    part, depth = sighted("open", Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER)
    return part is None or (part == Role.SKIN and depth < 0.8)


def is_bad(rig: Rig, subject: Subject) -> bool:
    apart = list(errors(rig, subject).values())
    return bool(np.mean(apart) > _MEAN_LIMIT or max(apart) > _POINT_LIMIT or pose_is_broken(rig))


def outcome(case: Case) -> str:
    try:
        rig = case.fit()
    except InputError:
        return "refused"
    bad = is_bad(rig, case.subject)
    if rig.status == "ok" and bad:
        apart = errors(rig, case.subject)
        worst = max(apart, key=apart.__getitem__)
        _tell(case, f"bad yet ok, mean {10 * np.mean([*apart.values()]):.1f} mm, {worst} {10 * apart[worst]:.1f} mm")
        return "BAD, OK"
    if rig.reasons and case.kind == SOUND:
        _tell(case, "; ".join(rig.reasons))
    return f"{'bad' if bad else 'good'}, {rig.status}"


def real_outcome(path: Path) -> str:
    job = read_job(path, None, None)
    try:
        rig = fit_mesh(job.mesh, Tags(), generic_template(), Options())
    except InputError:
        return "refused"
    clicks = {name: transform(rig.to_rig, np.array(click)) for name, click in job.tags.landmarks.items()}
    astray = any(np.linalg.norm(rig.position(name) - click) > _CLICK_LIMIT for name, click in clicks.items())
    bad = astray or pose_is_broken(rig) or path.with_name("BAD").exists()
    sys.stderr.write(f"{path.parent.name}: {'bad' if bad else 'good'}, {'; '.join(rig.reasons) or 'ok'}\n")
    return "BAD, OK" if bad and not rig.reasons else f"{'bad' if bad else 'good'}, {rig.status}"


def _tell(case: Case, text: str) -> None:
    clicks = "clicks" if case.clicked else "no clicks"
    sys.stderr.write(f"{case.kind} {case.degree:g} ({case.head}, {clicks}, {case.mode}): {text}\n")


def table(counts: dict[str, Counter[str]]) -> str:
    spoiled = sum((count for kind, count in counts.items() if kind not in (SOUND, REAL)), Counter[str]())
    rows = [("Kind", *_OUTCOMES), ("---",) * (1 + len(_OUTCOMES))]
    rows += [
        (kind, *(str(count[each]) for each in _OUTCOMES)) for kind, count in (counts | {"all spoiled": spoiled}).items()
    ]
    lines = [f"| {row[0]:<26} | " + " | ".join(f"{cell:>12}" for cell in row[1:]) + " |" for row in rows]
    lines.append("")
    for heads, count in {"Simulated": spoiled + counts[SOUND], "Real": counts.get(REAL, Counter[str]())}.items():
        missed, doubted = count["BAD, OK"], count["good, review"]
        lines.append(f"{heads} heads: {missed} of {missed + count['bad, review']} bad rigs are called ok")
        lines.append(f"{heads} heads: {doubted} of {doubted + count['good, ok']} good rigs are called review")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=10, help="seeds below 10 were used to set the verdict's limits")
    parser.add_argument("--repeats", type=int, default=2, help="heads for each degree of each spoil")
    parser.add_argument("--real", type=Path, action="append", default=[], metavar="FOLDER", help="may be repeated")
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with threadpool_limits(1):
        heads = dict(synthetic_heads(arguments.seed)) | dict(folder_heads(arguments.folder) if arguments.folder else ())
        for case in cases(heads, arguments.seed, arguments.repeats):
            counts[case.kind][outcome(case)] += 1
        for path in sorted(path for folder in arguments.real for path in folder.glob("*/*")):
            if path.suffix.lower() in MESH_ENDINGS:
                counts[REAL][real_outcome(path)] += 1
    sys.stdout.write(table(counts))


if __name__ == "__main__":
    main()
