"""Brings the summaries and the report into step with the records."""

from pathlib import Path

from autorig.batch.outliers import standing_out
from autorig.errors import InputError
from autorig.formats.batch.report import write_report
from autorig.formats.batch.state import STATE, Comparison, Index, Record, State, digest
from autorig.formats.batch.summary import Entry, thumbnail_names, worst_first, write_summaries
from autorig.formats.files.staging import locked

_PATIENCE = 60  # seconds


def publish(out: Path, *, compare: bool = True) -> list[Entry]:
    """The entries that were written. Without `compare`, those heads stand out that did so the last time."""
    state = State(out)
    refusal = InputError(f"{out}: another program is writing the summary. Try again.")
    with locked(out / STATE / "summary.lock", _PATIENCE, refusal):
        index = state.index()
        records = [record for head in index.heads if (record := state.record(head))]
        comparison = state.comparison()
        proportions = {record.input: record.proportions for record in records if record.proportions}
        if compare and (compared := digest(proportions)) != comparison.compared:
            comparison = Comparison(compared=compared, reasons=standing_out(proportions))
            state.save_comparison(comparison)
        entries = worst_first(_entry(state, index, record, comparison) for record in records)
        rows = write_summaries(out, entries)
        write_report(out, rows, library=Path(index.folder).name, unfinished=len(index.heads) - len(records))
    return entries


def _entry(state: State, index: Index, record: Record, comparison: Comparison) -> Entry:
    rigged = record.status != "failed"
    oddity = comparison.reasons.get(record.input) if rigged else None
    return Entry(
        name=record.input,
        input=Path(index.folder, record.input),
        rig=state.out / index.names[record.input],
        status="review" if oddity else record.status,
        reasons=(*record.reasons, *([oddity] if oddity else [])),
        notes=tuple(record.notes),
        figures=record.figures,
        thumbnails=tuple(state.out / name for name in thumbnail_names(record.input) if rigged),
        accepted=rigged and state.is_accepted(record),
        rejected=state.is_rejected(record),
    )
