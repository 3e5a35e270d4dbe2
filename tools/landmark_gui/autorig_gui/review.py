"""The heads of a batch, and what a person has said of them."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from autorig.batch import review
from autorig.errors import AutorigError, InputError
from autorig.formats.batch.summary import Entry, read_summary
from autorig.formats.files.keeping import telling
from autorig.formats.rig_folder import is_rig

STANDINGS = {"failed": "Failed", "review": "To review", "ok": "OK", "accepted": "Accepted", "rejected": "Rejected"}
ALL, LEFT = "all", "left"  # filters, as the standings are


def standing(entry: Entry) -> str:
    return "accepted" if entry.accepted else "rejected" if entry.rejected else entry.status


class Review:
    """Heads keep the order that they were opened in, the worst first, so that nothing jumps under the pointer.

    Rewriting a large batch's summary takes seconds. A change therefore shows at once, and is written in its turn on
    another thread, which Python waits for before it exits. Call `collect` until nothing is being written.
    """

    def __init__(self) -> None:
        self.out: Path | None = None
        self.entries: dict[str, Entry] = {}  # by name
        self._writer = ThreadPoolExecutor(1, "review")
        self._jobs: deque[Future[list[str]]] = deque()

    @property
    def writing(self) -> bool:
        return bool(self._jobs)

    def open(self, out: Path) -> None:
        """If the folder is bad, this raises and changes nothing."""
        self.entries, self.out = {entry.name: entry for entry in read_summary(out)}, out

    def shown(self, which: str = ALL, query: str = "") -> list[Entry]:
        """Those that pass a filter, and have each word of the query in their name or their reasons."""
        words = query.casefold().split()

        def passes(entry: Entry) -> bool:
            if not (which in (ALL, standing(entry)) or (which == LEFT and entry.waiting)):
                return False
            return all(word in " ".join((entry.name, *entry.reasons)).casefold() for word in words)

        return list(filter(passes, self.entries.values()))

    def counts(self) -> Counter[str]:
        """How many heads each filter passes."""
        counts = Counter(map(standing, self.entries.values()))
        counts[ALL], counts[LEFT] = len(self.entries), counts["failed"] + counts["review"]
        return counts

    def owner(self, rig_folder: Path) -> Entry | None:
        """The head whose rig belongs in this folder."""
        folder = rig_folder.resolve()
        namesakes = (entry for entry in self.entries.values() if entry.rig.name in (folder.name, rig_folder.name))
        return next((entry for entry in namesakes if entry.rig.resolve() == folder), None)

    def accept(self, name: str, *, accepted: bool = True) -> None:
        entry = self.entries[name]
        if accepted and entry.status == "failed":
            raise InputError(f"{name}: this head has no rig to accept. Correct it, and save it first.")
        self.entries[name] = replace(entry, accepted=accepted, rejected=False)
        self._write(lambda out: review.accept(out, entry, accepted=accepted))

    def reject(self, name: str) -> None:
        entry = self.entries[name]
        self.entries[name] = replace(entry, accepted=False, rejected=True)
        self._write(lambda out: review.reject(out, entry))

    def rig_saved(self, rig_folder: Path) -> None:
        """Take in a corrected rig, which is then to be accepted anew. Tags alone change no verdict."""
        if (entry := self.owner(rig_folder)) and is_rig(rig_folder):
            shown = replace(entry, status="review", reasons=()) if entry.status == "failed" else entry
            self.entries[entry.name] = replace(shown, accepted=False, rejected=False)
            self._write(lambda out: review.refresh(out, entry))

    def collect(self) -> list[str]:
        """What went wrong, or was kept, in the writes that have ended. After the last, the entries are the disk's."""
        problems, ended = [], False
        while self._jobs and self._jobs[0].done():
            ended = True
            try:
                problems += self._jobs.popleft().result()
            except (AutorigError, OSError) as error:
                problems.append(str(error))
        if ended and not self._jobs and self.out is not None:
            try:
                stored = {entry.name: entry for entry in read_summary(self.out)}
                self.entries = {name: stored[name] for name in self.entries if name in stored} | stored
            except AutorigError as error:
                problems.append(str(error))
        return list(dict.fromkeys(problems))

    def _write(self, job: Callable[[Path], object]) -> None:
        def write(out: Path) -> list[str]:
            kept: list[str] = []
            with telling(kept.append):
                job(out)
            return kept

        if self.out is not None:
            self._jobs.append(self._writer.submit(write, self.out))
