"""A whole run: find the heads, do those that are left, give shared topologies one set of tags, and report."""

import contextlib
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from autorig.batch.cluster import ClusterPool
from autorig.batch.library_changes import carry_corrections, check_same_library
from autorig.batch.machine import memory_for
from autorig.batch.names import assign_names
from autorig.batch.pool import LocalPool, Pool
from autorig.batch.publish import publish
from autorig.batch.task import Outcome, Settings, Task
from autorig.defaults import MAX_TRIANGLES, TIMEOUT, Expression
from autorig.errors import AutorigError, InputError
from autorig.formats.batch.library import Found, Stamper, find_heads, product_version, template_digest
from autorig.formats.batch.rigs import EXPORTS, has_thumbnails, recover, shared_look
from autorig.formats.batch.state import Family, Index, Record, State, claimed, digest
from autorig.formats.batch.summary import Entry
from autorig.formats.files.limits import check_mesh_options
from autorig.mpeg4.numbers import one_number

_FOUNDERS = 15  # the most heads from which shared tags are drawn
_PUBLISH_EVERY = 60  # seconds


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Sent as a stage begins, after each of its heads, and when a cluster turns out to have no workers."""

    stage: Literal["Waiting for a Dask worker", "Rigging", "Sharing tags"]
    done: int
    total: int
    statuses: Counter[str]  # of the whole library so far
    record: Record | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    entries: list[Entry]  # the worst first
    fitted: int  # heads that were done in this run; the others were up to date
    unread: list[str]  # models in formats such as .blend, without a twin that can be read


def run_batch(
    folder: Path,
    out: Path,
    *,
    mesh: Literal["own", "template"] = "own",
    template: Path | None = None,
    max_triangles: int = MAX_TRIANGLES,
    expression: Expression = "auto",
    look: Path | None = None,
    exports: Sequence[str] = (),
    jobs: int | None = None,
    timeout: float = TIMEOUT,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] = lambda progress: None,
) -> Result:
    """Rig what is not yet rigged. A head that fails is an entry; an error means that the run could not go on."""
    check_mesh_options(mesh, max_triangles, expression)
    _check_options(exports, jobs, timeout)
    library, place = Path(os.path.realpath(folder)), Path(os.path.realpath(out))
    if library.is_relative_to(place):
        raise InputError(f"{out}: the output would hold the heads themselves. Choose another folder.")
    unread: list[str] = []
    heads = find_heads(folder, unread)
    if not heads:
        fault = "there is no mesh in this folder or under it" + (" that can be read" if unread else "")
        raise InputError(f"{folder}: {fault}. Give a folder of OBJ, PLY, GLB or FBX.")
    version, shared = product_version(), [] if look is None else [shared_look(look)]
    settings = Settings(
        folder=str(library),
        out=str(place),
        mesh=mesh,
        template=None if template is None else os.path.realpath(template),
        max_triangles=max_triangles,
        expression=expression,
        look=shared[0] if shared else "{}",
        exports=sorted(set(exports)),
        timeout=timeout,
        version=version,
        key=digest(
            version, mesh, max_triangles, template_digest(template), *[expression] * (expression != "auto"), *shared
        ),
    )
    with claimed(out):
        state = State(place)
        earlier, listed = state.index(), [head.name for head in heads]
        check_same_library(out, earlier, library, listed)
        names = assign_names(listed, earlier.names)
        recover(place, list(names.values()))
        carry_corrections(place, earlier, library, listed, names)
        state.save_index(
            Index(
                folder=settings.folder,
                heads=listed,
                names=names,
                mesh=mesh,
                template=settings.template,
                max_triangles=max_triangles,
                expression=expression,
            )
        )
        run = _Run(settings=settings, state=state, names=names, scheduler=scheduler, jobs=jobs, progress=progress)
        try:
            with contextlib.closing(run):
                run.rig(heads)
                run.share_tags(heads)
        except BaseException:
            with contextlib.suppress(AutorigError):
                publish(place, compare=False)
            raise
        return Result(entries=publish(place), fitted=run.fitted, unread=sorted(unread))


def _check_options(exports: Sequence[str], jobs: int | None, timeout: float) -> None:
    if unknown := set(exports) - set(EXPORTS):
        raise InputError(f"{min(unknown)!r} is no format to export. Give one of {', '.join(EXPORTS)}.")
    if jobs is not None and not one_number("jobs", jobs) >= 1:
        raise InputError(f"{jobs} jobs would do nothing. Give 1 or more.")
    if not one_number("timeout", timeout) > 0:
        raise InputError(f"a timeout of {timeout:g} s leaves a head no time. Give more than 0.")


@dataclass(frozen=True)
class _Standing:
    """The little of a head's record that stays in memory."""

    status: str
    topology: str
    family: str


@dataclass(kw_only=True)
class _Run:
    settings: Settings
    state: State
    names: dict[str, str]
    scheduler: str | None
    jobs: int | None
    progress: Callable[[Progress], None]
    standings: dict[str, _Standing] = field(default_factory=dict)
    statuses: Counter[str] = field(default_factory=Counter)
    fitted: int = 0
    pool: Pool | None = None  # opened when it is first needed
    left: int = 0  # heads that the present stage has still to do

    def rig(self, heads: Sequence[Found]) -> None:
        stamper, left = Stamper(), []
        for head in heads:
            if head.fault:
                self._keep(Record(input=head.name, status="failed", reasons=[head.fault]))
            elif (record := self.state.record(head.name)) and self._is_current(record, head, stamper):
                self._count(record)
            else:
                left.append(head)
        self._stage("Rigging", map(self._task, left), len(left))

    def share_tags(self, heads: Sequence[Found]) -> None:
        """After every fit, so that the tags do not depend on where a run was interrupted."""
        topologies = defaultdict(list)
        for head in heads:
            if (standing := self.standings[head.name]).topology and standing.status != "failed":
                topologies[standing.topology].append(head)
        left = []
        for topology, members in topologies.items():
            if (family := self._family(topology, members)) and family.vertices:
                left += [(head, family) for head in members if self.standings[head.name].family != family.identity]
        self._stage("Sharing tags", (self._task(head, family) for head, family in left), len(left))

    def close(self) -> None:
        if self.pool:
            self.pool.close()

    def _is_current(self, record: Record, head: Found, stamper: Stamper) -> bool:
        """By the files' sizes and times alone. Where those differ, a worker compares the content."""
        settings = self.settings
        return (
            (record.settings, record.namesakes) == (settings.key, head.namesakes)
            and record.timeout in (None, settings.timeout)
            and stamper.unchanged(f"{settings.folder}/{head.name.rpartition('/')[0]}", record.sources)
            and stamper.unchanged(f"{settings.out}/{self.names[head.name]}", record.written)
            and record.exports == settings.exports
            and (record.status == "failed" or has_thumbnails(self.state.out, head.name))
        )

    def _family(self, topology: str, members: Sequence[Found]) -> Family | None:
        family = self.state.family(topology)
        if family and family.settings == self.settings.key and family.vertices:
            return family
        if len(members) < 2:
            return None
        founders = sorted(members, key=lambda head: self.standings[head.name].status != "ok")[:_FOUNDERS]
        records = [record for head in founders if (record := self.state.record(head.name))]
        identity = digest(self.settings.key, [record.fit for record in records])
        if family is None or family.identity != identity:
            from autorig.batch.families import agreed_points
            from autorig.formats.rig_folder import load_rig

            rigs = [partial(load_rig, self.state.out / self.names[record.input]) for record in records]
            try:
                points = agreed_points(rigs, records[0].vertex_count)
            except InputError:  # a rig was removed or damaged during the run, and the next run will make it again
                return None
            family = Family(
                settings=self.settings.key,
                identity=identity,
                vertices={name: point.vertices for name, point in points.items()},
                weights={name: point.weights for name, point in points.items()},
            )
            self.state.save_family(topology, family)
        return family

    def _task(self, head: Found, family: Family | None = None) -> Task:
        return Task(
            settings=self.settings,
            head=head.name,
            name=self.names[head.name],
            namesakes=head.namesakes,
            memory=memory_for(head.name, head.size),
            earlier=self.state.record(head.name),
            family=family,
        )

    def _stage(self, stage: Literal["Rigging", "Sharing tags"], tasks: Iterable[Task], total: int) -> None:
        if not total:
            return
        if self.pool is None:
            address = self.scheduler
            self.pool = LocalPool(self.jobs) if address is None else ClusterPool(address, self.jobs, self._waiting)
        published, self.left = time.monotonic(), total
        self.progress(Progress(stage=stage, done=0, total=total, statuses=self.statuses.copy()))
        for done, (task, outcome) in enumerate(self.pool.outcomes(tasks), 1):
            record = _record_of(task, outcome)
            self._keep(record)
            self.left -= 1
            self.fitted += task.family is None and (task.earlier is None or task.earlier.fit != record.fit)
            self.progress(Progress(stage=stage, done=done, total=total, statuses=self.statuses.copy(), record=record))
            if time.monotonic() - published > _PUBLISH_EVERY:
                with contextlib.suppress(AutorigError):  # as when a spreadsheet has the summary open
                    publish(self.state.out, compare=False)
                published = time.monotonic()

    def _waiting(self) -> None:
        statuses = self.statuses.copy()
        self.progress(Progress(stage="Waiting for a Dask worker", done=0, total=self.left, statuses=statuses))

    def _keep(self, record: Record) -> None:
        self.state.save_record(record)
        self._count(record)

    def _count(self, record: Record) -> None:
        if earlier := self.standings.get(record.input):
            self.statuses[earlier.status] -= 1
        self.statuses[record.status] += 1
        self.standings[record.input] = _Standing(record.status, record.topology, record.family)


def _record_of(task: Task, outcome: Outcome) -> Record:
    """A head that was lost to a crash is tried again by the next run. One that timed out would only do so again."""
    if outcome.fatal:
        raise (InputError if outcome.wrong_call else AutorigError)(outcome.fatal)
    if outcome.record:
        return outcome.record
    failure = replace(task.blank_record(), reasons=[outcome.lost])
    return replace(failure, timeout=task.settings.timeout) if outcome.timed_out else replace(failure, settings="")
