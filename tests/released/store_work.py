"""Run by the release's code, in its source tree: stores a user's work in the folder that is given.

    heads/      scan.obj, which has a texture, with five clicks
    rigs/       own, with corrections in its tags.json; template; and scene, from the KTH system's files
    poses/      how the release posed each of them, and own/output.xml
    template/   made from a rig
    library/    two heads and a broken file
    batch/      their output: ann is accepted, and bob has a correction and a file of the user's
    recovery/   an edit to the rig `own` that the window did not get to save

The release's private names are looked up by text, as they need not exist in today's code.
"""

import json
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

import autorig


def store(work):
    assert Path(autorig.__file__).parents[1].samefile(Path.cwd())
    resolve_name("build_support.data:provide")(Path.cwd())
    scan = write_head(work / "heads" / "scan.obj", seed=1, coloured=True)
    store_rigs(scan, work / "rigs")
    (work / "poses").mkdir()
    for name in ("own", "template", "scene", "own/output.xml"):
        store_poses(autorig.load(work / "rigs" / name), work / "poses" / Path(name).stem)
    autorig.save_template(autorig.load(work / "rigs" / "template"), work / "template")
    store_batch(work / "library", work / "batch", work / "template")
    leave_unsaved(scan, work / "rigs" / "own", work / "recovery" / "0123456789ab")


def write_head(path, *, seed, coloured):
    head = resolve_name("autorig.synthetic:scan_like_head")(seed, triangles=8000, coloured=coloured)
    path.parent.mkdir(exist_ok=True)
    resolve_name("autorig.formats.obj_writer:write_obj")(head.mesh, path)
    path.with_suffix(".landmarks.json").write_text(json.dumps(head.clicks(0.1)))
    return path


def in_input(rig, position):
    return (np.linalg.inv(rig.to_rig) @ (*position, 1))[:3]


def store_rigs(scan, rigs):
    first = autorig.fit(scan, mesh="template")
    autorig.save(first, rigs / "template")
    autorig.save(autorig.from_scene(rigs / "template" / "scene_desc_exp.xml"), rigs / "scene")
    autorig.save(first, rigs / "own")
    correct(
        rigs / "own",
        points={"2.1": in_input(first, first.position("2.1") + np.array([0.3, 0, 0])).tolist()},
        markers={"JAW_CENTER": in_input(first, first.markers["JAW_CENTER"] - (0, 0.8, 0)).tolist()},
        parts={"scan": "skin"},
    )
    autorig.save(autorig.fit(scan, previous=rigs / "own"), rigs / "own")


def correct(folder, **sections):
    tags = folder / "tags.json"
    tags.write_text(json.dumps(json.loads(tags.read_bytes()) | sections))


def store_poses(rig, stem):
    """The JSON has the arguments of every pose, and the NPZ their (V, 3) offsets under their numbers."""
    muscles = resolve_name("autorig.rig.muscle_names:_CONTROLS")
    faps = [{"faps": {fap: value}} for fap in range(3, 69) for value in (700, -300)]
    mixed = {
        "faps": {"viseme": ["aa", "O", 40], "expression": [1, 40, 6, 20], "head_yaw": 20000, "yaw_l_eyeball": 30000},
        "shapes": {"browInnerUp": 0.5, "eyeBlink_R": 1},
        "muscles": {"smile": 0.3},
    }
    poses = [
        *faps,
        {"faps": {"close_t_l_eyelid": 2000, "close_b_l_eyelid": 900}},  # the lids stop on each other
        *({"shapes": {name: 0.8}} for name in rig.shapes),
        *({"muscles": {name: 0.8}} for name in muscles),
        mixed,
    ]
    offsets = {str(number): np.float32(rig.pose(**pose) - rig.vertices) for number, pose in enumerate(poses)}
    np.savez_compressed(stem, vertices=rig.vertices, triangles=rig.triangles, to_rig=rig.to_rig, **offsets)
    facts = {
        "poses": poses,
        "positions": {point: rig.position(point).tolist() for point in (*rig.points, "7.1")},
        "markers": {name: position.tolist() for name, position in rig.markers.items()},
        "fapu": dict(rig.fapu),
        "verdict": [rig.status, rig.reasons, rig.notes],
    }
    stem.with_suffix(".json").write_text(json.dumps(facts))


def store_batch(library, out, template):
    write_head(library / "ann.obj", seed=2, coloured=False)
    write_head(library / "men" / "bob.obj", seed=3, coloured=False)
    (library / "broken.obj").write_text("v 0 0 0\n")
    autorig.fit_folder(library, out, template=template, exports=["fdp"], jobs=1)
    bob = autorig.load(out / "men" / "bob")
    correct(out / "men" / "bob", points={"2.1": in_input(bob, bob.position("2.1") + np.array([0.3, 0, 0])).tolist()})
    (out / "men" / "bob" / "notes.txt").write_text("Mine.")
    autorig.fit_folder(library, out, template=template, exports=["fdp"], jobs=1)
    review = resolve_name("autorig_gui.queue.review:Review")()
    review.open(out)
    review.accept("ann.obj")
    while review.writing:
        assert not review.collect()


def leave_unsaved(scan, folder, place):
    session = resolve_name("autorig_gui.session:Session")(place)
    session.open_head(scan, folder)
    session.worker.finish()
    rig = session.document.rig
    session.document.pin("4.3", in_input(rig, rig.position("4.3") + np.array([0, 0.4, 0])))
    session.worker.close()  # and not the session, which would drop the copy


if __name__ == "__main__":
    store(Path(sys.argv[1]))
