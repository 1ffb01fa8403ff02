"""Read and edit a `.env` so that Hermes sees exactly the declared values and all else stays.

Hermes reads the file with python-dotenv at start-up, and with simpler line readers elsewhere. Those keep
a trailing comment as part of the value and know few escapes, so what is written here suits them all.
"""

from __future__ import annotations

import io
import re
from typing import NamedTuple

from hermes_ops.model.errors import BadLine

MAX_BYTES = 1_000_000

_BOM = b"\xef\xbb\xbf"
_LINE_BREAK = r"\r\n|\r|\n"
# Hermes strips what is not ASCII from the values of these names.
_CREDENTIAL_SUFFIXES = ("_KEY", "_TOKEN", "_SECRET")
# The parts of an assignment that python-dotenv has accepted.
_ASSIGNMENT = r"""(?xs)
    (?P<above>(?:\s*[\r\n])?) (?P<indent>\s*) (?P<export>export[^\S\r\n]+)? (?:'[^']+'|[^=\#\s]+)
    (?: (?P<equals>[^\S\r\n]*=[^\S\r\n]*)
        (?: (?P<quote>['"])(?:\\.|(?!(?P=quote))[^\\])*(?P=quote) | (?:[^\#\r\n]|(?<!\s)\#)* ) )?
    [^\#\r\n]* (?P<comment>\#[^\r\n]*)? (?P<ending>[\r\n]*)
"""


class EnvError(BadLine):
    """In a .env."""


class EnvFile(NamedTuple):
    values: dict[str, str]  # the last assignment of each name, with `${X}` not expanded
    stale: list[str]  # names that also have an earlier assignment of another value
    bom: bool  # Hermes 0.19 loses a name that stands right behind a byte-order mark


class _Statement(NamedTuple):
    """An assignment or a comment, with the blank lines above it."""

    name: str | None
    value: str | None  # None for a name without `=`, which unsets it
    text: str


def read(data: bytes) -> EnvFile:
    bom, text, _ = _decode(data)
    statements = _statements(text)
    values = _values(statements)
    stale = {name for name, value, _ in statements if name in values and value != values[name]}
    return EnvFile(values, [name for name in values if name in stale], bool(bom))


def edit(data: bytes, changes: dict[str, str | None]) -> bytes:
    """The file with each name set, or removed for None. The same bytes if Hermes already sees that."""
    bom, text, encoding = _decode(data)
    statements = _statements(text)
    before = _values(statements)
    _check_changes(changes, text, encoding)
    first_break = re.search(_LINE_BREAK, text)
    newline = first_break.group() if first_break else "\n"

    edited = _edit_statements(statements, changes, newline)
    assigned = {statement.name for statement in statements}
    added = [
        _spell(name, value) for name, value in changes.items() if value is not None and name not in assigned
    ]
    if added and edited and not edited.endswith(("\r", "\n")):
        edited += newline
    edited += "".join(line + newline for line in added)

    untouched_start = statements and statements[0].name not in changes
    if bom and not untouched_start and re.match(r"[^\S\r\n]*[^\s#]", edited):
        edited = newline + edited  # alone on its line, the mark hides no name

    wanted = {name: value for name, value in {**before, **changes}.items() if value is not None}
    result = bom + edited.encode(encoding)
    if len(result) > MAX_BYTES:
        raise EnvError(1, f"the file would grow past {MAX_BYTES:,} bytes; shorten it")
    if _values(_statements(edited)) != wanted:
        raise EnvError(1, "the edited file would not read back as declared; make this change by hand")
    return result


def value_fault(value: str, name: str = "") -> str | None:
    """Why Hermes would not read this value back exactly, or None. Some limits depend on its name."""
    if "${" in value:
        return "it contains '${', which Hermes expands even inside quotes"
    if re.search("[\n\r\x85\u2028\u2029]", value):
        return "it contains a line break, and Hermes reads one line a value"
    if re.search("[\x00-\x08\x0b-\x1f\x7f]", value) or any("\ud800" <= c <= "\udfff" for c in value):
        return "it contains a control character, or bytes that are not text"
    if name.endswith(_CREDENTIAL_SUFFIXES) and not value.isascii():
        return "it contains characters outside ASCII, which Hermes strips from credentials"
    if value.endswith("\\") and not _can_stand_bare(value):
        return "it needs quotes and ends in a backslash, which Hermes takes to escape the closing quote"
    return None


def _decode(data: bytes) -> tuple[bytes, str, str]:
    """The byte-order mark, the text and its encoding. As in Hermes, what is not UTF-8 is Latin-1."""
    if len(data) > MAX_BYTES:
        raise EnvError(1, f"the file is larger than {MAX_BYTES:,} bytes; shorten it")
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise EnvError(line, "found a NUL byte, as in UTF-16 text; save the file as UTF-8")
    start = 0
    while data.startswith(_BOM, start):
        start += len(_BOM)
    try:
        return data[:start], data[start:].decode(), "utf-8"
    except UnicodeDecodeError:
        return data[:start], data[start:].decode("latin-1"), "latin-1"


def _statements(text: str) -> list[_Statement]:
    from dotenv.parser import parse_stream  # only hosts get this far

    statements = []
    end = 0
    for binding in parse_stream(io.StringIO(text, newline="")):
        statement = _Statement(binding.key, binding.value, binding.original.string)
        end += len(statement.text)
        start = end - len(statement.text.lstrip())
        if binding.error:
            cause = "not a NAME=value line, or a quote is not closed; correct it or comment it out"
            raise EnvError(_line_at(text, start), cause)
        # The python-dotenv of Hermes 0.19 reads on past `\\"`, to the next such quote in the file.
        quote = (statement.value or "").endswith("\\") and _parts(statement)["quote"]
        if quote and text.find(quote, end) >= 0:
            cause = "a quoted value ends in a backslash, so Hermes misreads it; remove its quotes"
            raise EnvError(_line_at(text, start), cause)
        statements.append(statement)
    return statements


def _values(statements: list[_Statement]) -> dict[str, str]:
    last = {name: value for name, value, _ in statements}
    return {name: value for name, value in last.items() if name is not None and value is not None}


def _check_changes(changes: dict[str, str | None], text: str, encoding: str) -> None:
    for name, value in changes.items():
        if value is None:
            continue
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise EnvError(1, "a name to set is not made of letters, digits and '_'; rename it")
        fault = value_fault(value, name)
        if fault:
            raise EnvError(1, f"the value of {name} cannot be stored: {fault}; choose another")
        if encoding != "utf-8" and not value.isascii():
            line = _line_at(text, next(index for index, c in enumerate(text) if not c.isascii()))
            raise EnvError(line, f"the file is not UTF-8, so Hermes would garble {name}; save it as UTF-8")


def _edit_statements(statements: list[_Statement], changes: dict[str, str | None], newline: str) -> str:
    last = {statement.name: statement for statement in statements}
    # A name that is set keeps one line: one that has the value already, else its last.
    keeper = {statement.name: index for index, statement in enumerate(statements)}
    for index, (name, value, _) in enumerate(statements):
        if name in changes and value == changes[name]:
            keeper[name] = index

    pieces = []
    for index, statement in enumerate(statements):
        name = statement.name
        if name not in changes:
            pieces.append(statement.text)
            continue
        value = changes[name]
        if value is not None and index == keeper[name] and not _gives(last[name], value):
            pieces.append(_reassigned(statement, name, value, newline))
        elif value is not None and statement.value == value:
            pieces.append(statement.text)
        else:
            pieces.append(_removed(statement))
    return "".join(pieces)


def _gives(statement: _Statement, value: str) -> bool:
    """The python-dotenv of Hermes 0.19 takes the comment of `NAME= # note` for the value."""
    parts = _parts(statement)
    return statement.value == value and bool(value or parts["quote"] or not parts["comment"])


def _reassigned(statement: _Statement, name: str, value: str, newline: str) -> str:
    """A trailing comment moves to the line above, where no reader takes it for part of the value."""
    parts = _parts(statement)
    comment = parts["indent"] + parts["comment"] + newline if parts["comment"] else ""
    assignment = _spell(name, value, bool(parts["export"]), parts["equals"] or "=", parts["quote"])
    return parts["above"] + comment + parts["indent"] + assignment + parts["ending"]


def _removed(statement: _Statement) -> str:
    parts = _parts(statement)
    comment = parts["indent"] + parts["comment"] + parts["ending"] if parts["comment"] else ""
    return parts["above"] + comment


def _parts(statement: _Statement) -> dict[str, str]:
    match = re.match(_ASSIGNMENT, statement.text)
    assert match
    return match.groupdict("")


def _spell(name: str, value: str, export: bool = False, equals: str = "=", quote: str = "") -> str:
    # Hermes splits a line that starts with one of its names and holds another, unless `export` comes first.
    export = export or re.search(r"[A-Z0-9]_[A-Z0-9]+=", value) is not None
    return ("export " if export else "") + name + equals + _quoted(value, quote)


def _quoted(value: str, preferred: str) -> str:
    """Escapes come last, because the reader for multiplexed profiles does not undo them."""
    if not preferred and re.fullmatch(r"[A-Za-z0-9_@%+=:,./-]*", value):
        return value
    fits = {"'": not re.search(r"'|\\\\|\\$", value), '"': not re.search(r'["\\]', value)}
    for quote in (preferred, "'", '"'):
        if fits.get(quote):
            return quote + value + quote
    if _can_stand_bare(value):
        return value
    return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'


def _can_stand_bare(value: str) -> bool:
    return not re.search(r"""^[\s'"#]|\s#|\s$""", value)


def _line_at(text: str, index: int) -> int:
    return len(re.findall(_LINE_BREAK, text[:index])) + 1
