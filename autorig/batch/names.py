"""Where each head's rig goes. A name, once given, is kept, whatever joins the library later."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from autorig.formats.batch.library import folded
from autorig.formats.batch.state import PICTURES, REPORT, SUMMARY_CSV, SUMMARY_JSON

_LONGEST = 240  # bytes, leaving room for a number


def assign_names(heads: Sequence[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """The path in the output for each head and each "folder/". No two are the same on any file system.

    `a/b.obj` goes to `a/b`; if that would be ambiguous, to `a/b_obj`, and failing that to `a/b_obj_2`.
    """
    names = dict(earlier)
    taken = {folded(name) for name in (*names.values(), PICTURES, REPORT, SUMMARY_CSV, SUMMARY_JSON)}

    def give(key: str, parent: PurePosixPath, wishes: Sequence[str]) -> None:
        place = f"{names[f'{parent}/']}/" if parent.name else ""
        wishes = [_storable(wish) for wish in wishes]
        choices = itertools.chain(wishes, (f"{wishes[-1]}_{number}" for number in itertools.count(2)))
        names[key] = next(place + choice for choice in choices if folded(place + choice) not in taken)
        taken.add(folded(names[key]))

    new = {head: PurePosixPath(head) for head in heads if head not in names}
    for folder in sorted({parent for path in new.values() for parent in path.parents if parent.name}):
        if f"{folder}/" not in names:
            give(f"{folder}/", folder.parent, [folder.name])
    stems = Counter(folded(f"{path.parent}/{path.stem}") for path in new.values())
    for head, path in new.items():
        full = path.stem + path.suffix.replace(".", "_")
        give(head, path.parent, [path.stem, full] if stems[folded(f"{path.parent}/{path.stem}")] == 1 else [full])
    return names


def _storable(name: str) -> str:
    """Windows drops a final dot or space, and macOS refuses a name that is not Unicode."""
    return name.encode("utf-8", "replace")[:_LONGEST].decode("utf-8", "ignore").replace("?", "_").rstrip(". ") or "_"
