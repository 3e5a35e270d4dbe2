"""Fits one open head again and again, and keeps what each fit can pass on to the next."""

import contextlib
from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from autorig.errors import AutorigError
from autorig.fit.survey import Survey
from autorig.formats import gui_work
from autorig.formats.job import Job
from autorig.formats.templates.folder import chosen_template
from autorig.pipeline import Options, fit_job
from autorig.rig.build.editing.applying import edited
from autorig.rig.build.editing.sketching import sketched
from autorig.rig.record import Rig, Tags
from autorig.template.record import Template
from autorig_gui.document import Document
from autorig_gui.worker import Progress


class Fitter:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._surveys: dict[Hashable, Survey] = {}
        plain = [rig] if (rig := document.built) and rig.tags == rig.tags.unedited else []
        self._unedited = deque(plain, maxlen=2)  # to which a new look is applied without a fit

    def fit(self, tags: Tags, progress: Progress) -> Rig:
        """What the command line would give for these tags, with the options that the rig was made with."""
        head = self._document.head
        assert head is not None
        if not (found := [rig for rig in self._unedited if rig.tags == tags.unedited]):
            folder, template = self._template
            options = replace(
                Options(**vars(self._document.options)), template=folder, progress=progress, surveys=self._surveys
            )
            job = Job(mesh=head.mesh, tags=tags.unedited, notes=head.notes, character=head.character)
            self._unedited.append(fit_job(job, template, options))
        return edited(found[0] if found else self._unedited[-1], tags)

    def sketch(self, tags: Tags) -> Rig | None:
        """What to show until that fit is done, if a pin has moved."""
        rig = self._document.built
        if rig and any(
            rig.tags.positions.get(name) != place for name, place in {**tags.points, **tags.markers}.items()
        ):
            with contextlib.suppress(AutorigError):  # the fit will tell
                return sketched(rig, tags, self._template[1])
        return None

    @cached_property
    def _template(self) -> tuple[Path | None, Template]:
        document = self._document
        near = [path for path in (document.folder, document.head.path if document.head else None) if path]
        folder = document.options.template and gui_work.find_template(document.options.template, near)
        return folder, chosen_template(folder)
