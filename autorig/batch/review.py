"""What a person does with a batch's output. Each function rewrites the summaries and the report."""

import secrets
from dataclasses import replace
from pathlib import Path

from autorig.batch.publish import publish
from autorig.errors import InputError
from autorig.formats.batch import rigs as batch_rigs
from autorig.formats.batch.state import Record, State
from autorig.formats.batch.summary import Entry


def accept(out: Path, entry: Entry, *, accepted: bool = True) -> Entry:
    """Note that a person has passed this rig, or take that back. It holds until the head is fitted again."""
    state = State(out)
    record = _record(state, entry)
    if accepted and record.status == "failed":
        raise InputError(f"{entry.input}: this head failed, so there is no rig to accept. Correct it first.")
    state.save_acceptance(record, accepted)
    return _published(out, entry, compare=False)


def reject(out: Path, entry: Entry) -> Entry:
    """Note that a person has given up on this head. Its files stay, and it holds until the head is fitted again."""
    state = State(out)
    state.save_rejection(_record(state, entry))
    return _published(out, entry, compare=False)


def refresh(out: Path, entry: Entry) -> Entry:
    """Take in the rig that a person has saved in `entry.rig`: its verdict, figures, thumbnails and exports.

    That is a new fit, so it is not yet accepted.
    """
    from autorig.batch.describe import described
    from autorig.formats.rig_folder import load_rig

    state = State(out)
    record, name = _record(state, entry), state.index().names[entry.name]
    tags = batch_rigs.tags_digest(out / name)
    rig = load_rig(out / name)
    if record.exports:
        landmarks = batch_rigs.read_origin(out / name).landmarks
        tags = batch_rigs.store_rig(rig, out, name, exports=record.exports, landmarks=landmarks, tags=tags)
    record = replace(record, fit=secrets.token_hex(8), tags=tags, timeout=None, family="")
    state.save_record(described(record, rig, out, name))
    return _published(out, entry, compare=True)


def _record(state: State, entry: Entry) -> Record:
    record = state.record(entry.name)
    if record is None or entry.name not in state.index().heads:
        raise InputError(f"{state.out}: {entry.name} is no longer in this batch. Open the batch again.")
    return record


def _published(out: Path, entry: Entry, *, compare: bool) -> Entry:
    return next((new for new in publish(out, compare=compare) if new.name == entry.name), entry)
