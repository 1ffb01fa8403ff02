"""What is wrong with an inventory, gathered so that one run reports all of it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import Struct

MAX_SUGGESTIONS = 50  # each compares a word with every candidate, and those may be all the hosts
MAX_CHOICES_LISTED = 20


class Place(NamedTuple):
    file: str
    line: int = 0  # 0: the file as a whole
    key: str = ""


class Mistake(Struct, frozen=True):
    file: str
    line: int
    key: str
    message: str

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (where, self.key, self.message) if part)


class InventoryError(Exception):
    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(mistakes)
        super().__init__("\n".join(map(str, self.mistakes)))


class Near(NamedTuple):
    """A word that was not understood, and those that would have been. The word itself is never shown."""

    word: str
    choices: Collection[str]

    def suggestion(self) -> str:
        from difflib import get_close_matches

        by_lower_case = {choice.lower(): choice for choice in self.choices}
        if close := get_close_matches(self.word.lower()[:100], by_lower_case, n=1):
            return f'Did you mean "{by_lower_case[close[0]]}"?'
        if 0 < len(self.choices) <= MAX_CHOICES_LISTED:
            return f"Choose from: {', '.join(self.choices)}."
        return ""


class Unusable(Exception):
    """One value cannot be used. Whoever catches this records it and goes on to the next."""

    def __init__(self, place: Place, message: str, near: Near | None = None) -> None:
        super().__init__(message)
        self.place = place
        self.message = message
        self.near = near


class Mistakes:
    """A mistake that many hosts inherit is kept once."""

    def __init__(self) -> None:
        self._found: dict[tuple[Place, str], tuple[Near | None, dict[str, None]]] = {}

    def __len__(self) -> int:
        return len(self._found)

    def add(self, place: Place, message: str, near: Near | None = None, bot: str | None = None) -> None:
        """Name the `bot` where the same line may be right for others."""
        _, bots = self._found.setdefault((place, message), (near, {}))
        if bot:
            bots[bot] = None

    def raise_any(self) -> None:
        found = []
        for number, (place, message) in enumerate(sorted(self._found)):
            near, bots = self._found[place, message]
            suggestion = near.suggestion() if near and number < MAX_SUGGESTIONS else ""
            found.append(Mistake(*place, " ".join(filter(None, (message, suggestion, _for(list(bots)))))))
        if found:
            raise InventoryError(found)


def _for(bots: list[str]) -> str:
    if len(bots) > 3:
        return f"(for {', '.join(bots[:2])} and {len(bots) - 2} more)"
    return f"(for {', '.join(bots)})" if bots else ""
