"""A key under `hosts`: a name, perhaps with ranges and a port, as in `web[01:20]:2222`."""

import itertools
import math
import re
from collections.abc import Sequence
from string import ascii_letters

from hermes_ops.inventory.mistakes import Place, Unusable

MAX_HOSTS = 100_000
TOO_MANY = f"more than {MAX_HOSTS:,} hosts. Narrow the range."
_WITH_PORT = re.compile(r"(?:\[([0-9a-fA-F.]*(?::[0-9a-fA-F.]*){2,})\]|((?:[^:\[]|\[[^\]]*\])+)):([0-9]+)")
_RANGE = re.compile(r"\[([^\]]*)\]")
_NUMBERS = re.compile(r"([0-9]{0,9}):([0-9]{1,9})(?::([1-9][0-9]{0,8}))?")
_LETTERS = re.compile(r"([a-zA-Z]):([a-zA-Z])(?::([1-9][0-9]?))?")
# A name goes into patterns, peer targets, file names and ssh's arguments.
_NAME = re.compile(r"[\w:][\w.:@%+-]{0,252}")


def expand(key: str, place: Place) -> tuple[list[str], str | None]:
    """The names, and their port if the key gives one."""
    port = None
    if match := _WITH_PORT.fullmatch(key):
        key, port = match[1] or match[2], match[3]
    parts = [_range(part, place) if index % 2 else [part] for index, part in enumerate(_RANGE.split(key))]
    if math.prod(map(len, parts)) > MAX_HOSTS:
        raise Unusable(place, TOO_MANY)
    names = ["".join(choice) for choice in itertools.product(*parts)]
    if not _NAME.fullmatch(names[-1]):
        raise Unusable(place, "is not a host name. Use up to 253 letters, digits, dots, dashes and _.")
    return names, port


def _range(text: str, place: Place) -> Sequence[str]:
    members: Sequence[str] = ()
    if match := _LETTERS.fullmatch(text):
        first, last = ascii_letters.index(match[1]), ascii_letters.index(match[2])
        members = ascii_letters[first : last + 1 : int(match[3] or 1)]
    elif match := _NUMBERS.fullmatch(text):
        width = len(match[1]) if match[1].startswith("0") else 1
        numbers = range(int(match[1] or 0), int(match[2]) + 1, int(match[3] or 1))
        if width in (1, len(match[2])):
            members = [str(number).zfill(width) for number in numbers[: MAX_HOSTS + 1]]
    if not members:
        raise Unusable(place, "is not a range. Write it like [1:10], [01:10], [a:f] or [0:10:2].")
    return members
