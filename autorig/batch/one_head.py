"""What a worker does with one head."""

import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from autorig.batch.corrections import combined, own_clicks, with_shared_look
from autorig.batch.describe import described
from autorig.batch.families import topology_of, with_shared_tags
from autorig.batch.task import Outcome, Settings, Task
from autorig.errors import AutorigError, InputError, NoFaceError
from autorig.extras import MissingExtraError, require
from autorig.formats.batch import rigs as batch_rigs
from autorig.formats.batch.library import Reading, noting, product_version
from autorig.formats.batch.state import Family, Record, State, is_batch_output
from autorig.formats.files.staging import is_disk_full
from autorig.formats.job import Job, read_job
from autorig.formats.landmarks import landmarks_beside
from autorig.formats.rig_folder import load_rig
from autorig.formats.templates.folder import chosen_template
from autorig.pipeline import Options, fit_job
from autorig.rig.record import Rig
from autorig.template.record import Template


def prepare(settings: Settings) -> None:
    """Load what every head needs. An error here is the run's, and no head's."""
    if (version := product_version()) != settings.version:
        raise AutorigError(f"a worker has autorig {version}, not {settings.version}. Install the same everywhere.")
    if not is_batch_output(Path(settings.out)):
        raise AutorigError(f"{settings.out}: a worker cannot see this folder. Share it, under the same path.")
    if not Path(settings.folder).is_dir():
        raise AutorigError(f"{settings.folder}: a worker cannot see this folder. Share it, under the same path.")
    if "usdz" in settings.exports:
        require("pxr.Usd", "usd")
    _template(settings)


def do(task: Task) -> Outcome:
    """Whatever goes wrong becomes the head's reason. Only a full disk ends the run."""
    try:
        try:
            return Outcome(record=_share(task, task.family) if task.family else _rig(task))
        except batch_rigs.CorrectedMeanwhileError:
            return Outcome(record=_rig(task))
    except Exception as error:
        if is_disk_full(error):
            return Outcome(fatal=f"{task.settings.out}: the disk is full. Make room, and run the same command again.")
        if isinstance(error, MemoryError):
            return Outcome(lost="there was not enough memory. Give fewer --jobs, or decimate the mesh.")
        if isinstance(error, AutorigError):
            return Outcome(lost=_reason(task, error))
        return Outcome(lost=f"unexpected {type(error).__name__}: {error}. Try `autorig fit --verbose`, and report it.")


def _template(settings: Settings) -> Template:
    return _kept_template(settings.template, settings.key)


@lru_cache(1)
def _kept_template(folder: str | None, key: str) -> Template:
    """`key` changes with the template's files, which a cluster's workers may outlive."""
    return chosen_template(None if folder is None else Path(folder))


def _rig(task: Task) -> Record:
    settings, started = task.settings, time.monotonic()
    head, folder = Path(settings.folder, task.head), Path(settings.out, task.name)
    record = task.blank_record()
    reading = Reading(head.parent)
    reading.add(head)
    record = replace(record, sources=reading.stamps)
    try:
        landmarks = landmarks_beside(head) if task.namesakes else None
        with noting(reading):
            job = read_job(head, landmarks or {}, None)
        record = replace(record, content=reading.content())
        if same := _if_unchanged(task, record):
            return same
        if settings.mesh == "own" and len(job.mesh.triangles) <= settings.max_triangles:
            record = replace(record, topology=topology_of(job.mesh), vertex_count=len(job.mesh.vertices))
        rig = _fitted(job, settings, folder)
    except MissingExtraError as error:  # the next run may have it
        return replace(record, reasons=[_reason(task, error)], settings="")
    except InputError as error:
        return replace(record, reasons=[_reason(task, error)])

    family = State(Path(settings.out)).family(record.topology) if record.topology else None
    if family and family.settings == settings.key:
        corrected = {*rig.tags.points, *own_clicks(rig.tags, job.tags.landmarks)}
        rig = with_shared_tags(rig, _template(settings), family, record.vertex_count, corrected)
        record = replace(record, family=family.identity)
    out = Path(settings.out)
    tags = batch_rigs.store_rig(
        rig,
        out,
        task.name,
        exports=settings.exports,
        landmarks=job.tags.landmarks,
        tags=record.tags,
        look=settings.look,
    )
    return described(replace(record, tags=tags, figures={"seconds": time.monotonic() - started}), rig, out, task.name)


def _fitted(job: Job, settings: Settings, folder: Path) -> Rig:
    saved = batch_rigs.saved_tags(folder)
    origin = batch_rigs.read_origin(folder)
    tags, notes = combined(job.tags, saved and with_shared_look(saved, origin.look, "{}"), origin.landmarks)
    tags = with_shared_look(tags, "{}", settings.look)
    template = None if settings.template is None else Path(settings.template)
    options = Options(
        mesh=settings.mesh, template=template, max_triangles=settings.max_triangles, expression=settings.expression
    )
    job = replace(job, tags=tags, notes=job.notes + notes, blamed=folder / "tags.json" if notes else job.blamed)
    return fit_job(job, _template(settings), options)


def _if_unchanged(task: Task, now: Record) -> Record | None:
    """The earlier record brought up to date, if files were only touched or copied, or other exports are wanted."""
    earlier, out = task.earlier, Path(task.settings.out)
    if earlier is None or earlier.status == "failed" or not now.content or not batch_rigs.is_whole(out / task.name):
        return None
    if (earlier.settings, earlier.content, earlier.tags) != (now.settings, now.content, now.tags):
        return None
    record = replace(earlier, sources=now.sources, namesakes=now.namesakes, exports=now.exports)
    exported = earlier.exports == now.exports and batch_rigs.is_whole(out / task.name, now.exports)
    if exported and earlier.written == now.written and batch_rigs.has_thumbnails(out, task.head):
        return record
    try:
        rig = load_rig(out / task.name)
    except InputError:
        return None
    return described(replace(record if exported else _stored(task, record, rig), family=""), rig, out, task.name)


def _share(task: Task, family: Family) -> Record:
    assert task.earlier is not None
    record, out = replace(task.earlier, family=family.identity), Path(task.settings.out)
    rig = load_rig(out / task.name)
    corrected = {*rig.tags.points, *own_clicks(rig.tags, batch_rigs.read_origin(out / task.name).landmarks)}
    shared = with_shared_tags(rig, _template(task.settings), family, record.vertex_count, corrected)
    return record if shared is rig else described(_stored(task, record, shared), shared, out, task.name)


def _stored(task: Task, record: Record, rig: Rig) -> Record:
    """Write again a rig that was loaded from the output."""
    out, exports = Path(task.settings.out), task.settings.exports
    landmarks = batch_rigs.read_origin(out / task.name).landmarks
    tags = batch_rigs.store_rig(rig, out, task.name, exports=exports, landmarks=landmarks, tags=record.tags)
    return replace(record, tags=tags)


def _reason(task: Task, error: AutorigError) -> str:
    """On one line, and without the head's own path, which is shown beside it."""
    head = Path(task.settings.folder, task.head)
    last_step = f"name that file {head.stem}.landmarks.json"
    text = error.advising(last_step) if isinstance(error, NoFaceError) else str(error)
    text = text.removeprefix(f"{head}: ").removeprefix(f"{head}, ")
    text = text.replace(str(head.parent / "_")[:-1], "") if text.startswith(str(head.parent)) else text
    return " ".join(text.split())
