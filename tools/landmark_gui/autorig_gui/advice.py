"""What the window tells the user about the state of their work, and what it offers to do next."""

from dataclasses import dataclass
from typing import Literal

from autorig_gui.session import Session
from autorig_gui.vocabulary import INSIDE


@dataclass(frozen=True)
class Advice:
    headline: str
    details: tuple[str, ...] = ()
    offer: Literal["open", "find_head", "undo", "fit", "next_doubtful", "click", "save"] | None = None
    warning: bool = False


def advise(session: Session, *, clicking: bool) -> Advice:
    document, rig = session.document, session.document.rig
    if document.head is None:
        if rig is None:
            return Advice("Open a head to rig it.", offer="open")
        if not rig.tags.input_name:
            return Advice("This rig was not fitted to a head file. It can be viewed and played.")
        missing = f"{rig.tags.input_name} was not found. Without it, the rig can be viewed and played, but not changed."
        return Advice(missing, rig.reasons, "find_head", warning=True)
    if session.problem:
        return Advice("The fit failed.", (session.problem,), "undo" if document.undo_name else None, warning=True)
    if session.fitting and rig is None:
        return Advice("Fitting the template to this head...", document.head.notes)
    if session.needs_clicks:
        how = "Drag to turn the head until it faces you. Then click the point that the template shows."
        return Advice("The face has to be pointed out, with five clicks.", (how, *document.head.notes))
    if rig is None or not (document.fitted or session.fitting):
        return Advice("The fit was cancelled.", offer="fit", warning=True)
    if clicking:
        return Advice("Click the point that the template shows, or skip it.", ("The rig follows each click.",))
    doubtful = [handle for handle in document.doubtful() if handle not in INSIDE]
    if len(doubtful) > 30:
        headline = f"{len(doubtful)} points are doubtful. More clicks will mend them faster than dragging."
        return Advice(headline, rig.reasons + rig.notes, "click", warning=True)
    if doubtful or rig.reasons:
        count = f"{len(doubtful)} point{'s are' if len(doubtful) > 1 else ' is'} doubtful. Drag any that is misplaced."
        headline = count if doubtful else "Look at this before you use the rig."
        return Advice(headline, rig.reasons + rig.notes, "next_doubtful" if doubtful else None, warning=True)
    unsaved = document.modified or not session.stored
    return Advice(
        "The rig looks good. Drag any point that is off, or try it under Play.", rig.notes, "save" if unsaved else None
    )
