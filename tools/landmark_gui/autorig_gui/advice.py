"""What the window tells the user about the state of their work, and what it offers to do next."""

from dataclasses import dataclass, replace
from typing import Literal

from autorig.errors import SidesSwappedError
from autorig.mpeg4.points import CORE_POINTS
from autorig_gui.session import Session, message_of
from autorig_gui.vocabulary import CLICK_ORDER, title

_MANY_DOUBTFUL = len(CORE_POINTS) / 3  # more points than this are slower to drag than to click
_MOSTLY_CLICKED = 0.75 * len(CLICK_ORDER)  # after this many, further clicks add little


@dataclass(frozen=True)
class Advice:
    headline: str
    details: tuple[str, ...] = ()
    offer: Literal["open", "find_head", "undo", "swap", "clear", "fit", "next_doubtful", "click", "save"] | None = None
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
        why = message_of(session.problem)
        failed = Advice("The fit failed.", (why,), "clear" if document.placed() else None, warning=True)
        if isinstance(session.problem, SidesSwappedError):
            return replace(failed, offer="swap")
        return replace(failed, offer="undo") if document.undo_name else failed
    if session.fitting and rig is None:
        return Advice("Fitting the template to this head...", document.head.notes)
    if session.needs_clicks:
        how = "Drag to turn the head until it faces you. Then click the point that the template shows."
        return Advice("The face has to be pointed out, with five clicks.", (how, *document.head.notes))
    if rig is None or not (document.fitted or session.fitting):
        return Advice("The fit was cancelled.", offer="fit", warning=True)
    if clicking:
        return Advice("Click the point that the template shows, or skip it.", ("The rig follows each click.",))
    misses = (
        f"{title(name)} ended {10 * gap:.1f} mm from where you put it." for name, gap in document.misses().items()
    )
    details, doubtful = (*misses, *rig.reasons, *rig.notes), document.doubtful()
    moving = [handle for handle in doubtful if handle in CORE_POINTS]
    if len(moving) > _MANY_DOUBTFUL and len(document.placed()) < _MOSTLY_CLICKED:
        return Advice(
            "Much of the face is doubtful. More clicks mend that faster than dragging.", details, "click", True
        )
    if moving or rig.reasons:
        remedy = "Go through the doubtful points, and drag any that is off."
        headline = f"The rig needs a look. {'Click a reason below to see its place.' if rig.reasons else remedy}"
        return Advice(headline, details, "next_doubtful" if doubtful else None, warning=True)
    if doubtful:
        details += ("Points are doubtful only where the head shows little, such as inside the mouth.",)
    headline = "The rig looks good. Drag any point that is off, or try it under Play."
    return Advice(headline, details, None if session.stored else "save")
