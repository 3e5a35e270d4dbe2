"""Corrects the words that were heard by those that the user says were spoken."""

from collections.abc import Sequence
from difflib import SequenceMatcher

_SLIP = 4  # words; where more differ in a row, the speaker has left the text


def corrected(heard: Sequence[Sequence[str]], text: Sequence[str]) -> list[list[str]]:
    """The words of each utterance. Words that are missed in a pause between two are left out: they may be in either."""
    words = [word for utterance in heard for word in utterance]
    owners = [number for number, utterance in enumerate(heard) for _ in utterance]
    if not words:
        return [list(text) if len(heard) == 1 else [] for _ in heard]
    result: list[list[str]] = [[] for _ in heard]
    for kind, first, end, start, stop in SequenceMatcher(None, words, text, autojunk=False).get_opcodes():
        places = set(owners[first:end] or owners[max(first - 1, 0) : first + 1])
        if kind != "delete" and len(places) == 1 and max(end - first, stop - start) <= _SLIP:
            result[places.pop()] += text[start:stop]
        else:
            for index in range(first, end):
                result[owners[index]].append(words[index])
    return result
