"""Names for formats in which a name is part of the syntax, as in USD and VRML."""

import re
import unicodedata
from itertools import count


class Identifiers:
    """Gives out words of ASCII letters, digits and `_`, all different even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str) -> str:
        unaccented = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
        word = re.sub(r"[^A-Za-z0-9]+", "_", unaccented).strip("_")[:50] or "unnamed"
        word = f"_{word}" if word[0].isdigit() else word
        choices = (word if number == 1 else f"{word}_{number}" for number in count(1))
        chosen = next(choice for choice in choices if choice.lower() not in self._taken)
        self._taken.add(chosen.lower())
        return chosen
