"""What a run does when its library is not the one of the run before, or heads have moved within it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.batch import rigs as batch_rigs
from autorig.formats.batch.state import Index
from autorig.formats.files.digests import file_digest, shortened


def check_same_library(out: Path, earlier: Index, library: Path, heads: Sequence[str]) -> None:
    """Refuse another library, whose rigs would replace the first one's. The same one may be moved or copied."""
    if earlier.folder in ("", str(library)):
        return
    present = set(heads)
    for head in earlier.heads:
        old = Path(earlier.folder, head)
        if os.path.lexists(old) and (head not in present or file_digest(old) != file_digest(library / head)):
            raise InputError(f"{out}: it holds the rigs of another library, {earlier.folder}. Choose another folder.")


def carry_corrections(out: Path, earlier: Index, library: Path, heads: Sequence[str], names: Mapping[str, str]) -> None:
    """Give a new head the corrections of one that has left the library, if their mesh files are the same."""
    gone, new = set(earlier.heads) - set(heads), set(heads) - set(earlier.heads)
    if not gone or not new:
        return
    from autorig.batch.corrections import own_clicks  # brings numpy

    corrected = {}
    for folder in (out / names[head] for head in sorted(gone)):
        try:
            tags = batch_rigs.saved_tags(folder)
        except InputError:
            continue
        if tags and (tags.corrected or own_clicks(tags, batch_rigs.read_origin(folder).landmarks)):
            corrected[shortened(tags.input_sha256)] = folder
    for head in sorted(new) if corrected else ():
        if (digest := file_digest(library / head)) and digest in corrected:
            batch_rigs.copy_tags(corrected[digest], out, names[head])
