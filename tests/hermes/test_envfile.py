import io

import pytest
from dotenv import dotenv_values
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_ops.hermes.envfile import MAX_BYTES, EnvError, EnvFile, edit, read, value_fault

BOM = b"\xef\xbb\xbf"

READS = {
    "an empty file": (b"", EnvFile({}, [], False)),
    "quotes, export and comments": (
        b"# A=0\nexport A='1 2'\n B = \"x\\ty\" # note\nC=a#b # note\nD=\n",
        EnvFile({"A": "1 2", "B": "x\ty", "C": "a#b", "D": ""}, [], False),
    ),
    "nothing is expanded": (b"A=1\nB=${A}\n", EnvFile({"A": "1", "B": "${A}"}, [], False)),
    "a name behind a BOM": (BOM + b"A=1\r\nTZ=UTC", EnvFile({"A": "1", "TZ": "UTC"}, [], True)),
    "the last assignment wins": (
        b"A=good\nB=1\nexport A=old\nB=1\n",
        EnvFile({"A": "old", "B": "1"}, ["A"], False),
    ),
    "a bare name unsets": (b"A=1\nA\n", EnvFile({}, [], False)),
    "Latin-1": (b"A=caf\xe9\n", EnvFile({"A": "café"}, [], False)),
}

EDITS = {
    "a first name": (b"", {"A": "1"}, b"A=1\n"),
    "one value": (b"# c\n\n  export A = 1\r\nB=2", {"A": "3"}, b"# c\n\n  export A = 3\r\nB=2"),
    "quotes stay": (b"A=\"1\"\nB='2'\n", {"A": "3", "B": "4"}, b"A=\"3\"\nB='4'\n"),
    "a value that matches is left alone": (b"A='1'  # c\nA=1", {"A": "1", "B": None}, b"A='1'  # c\nA=1"),
    "a comment moves out of the value's way": (b"A=1  # why\n", {"A": "2"}, b"# why\nA=2\n"),
    "so does one after an empty value": (b"A= # why\n", {"A": ""}, b"# why\nA= \n"),
    "a new name gets its own line": (
        BOM + b"KEY=aaa\r\nTZ=UTC",
        {"PORT": "8650"},
        BOM + b"KEY=aaa\r\nTZ=UTC\r\nPORT=8650\r\n",
    ),
    "a declared name leaves the BOM's line": (BOM + b"A=1\r\n", {"A": "1"}, BOM + b"\r\nA=1\r\n"),
    "no name slides behind the BOM": (BOM + b"A=1\nB=2\n", {"A": None}, BOM + b"\nB=2\n"),
    "nor is one added there": (BOM, {"A": "1"}, BOM + b"\nA=1\n"),
    "a stale line goes": (b"A=good\nTZ=UTC\nexport A=old\n", {"A": "good"}, b"A=good\nTZ=UTC\n"),
    "even one that loses": (b"A=old\nA=good\n", {"A": "good"}, b"A=good\n"),
    "one line is left": (b"A=1\nB=2\nexport A=3\n", {"A": "4"}, b"B=2\nexport A=4\n"),
    "removal": (b"A=1\n\nA='x\ny' # why\nB=2\nA\n", {"A": None}, b"\n# why\nB=2\n"),
    "bytes that are not UTF-8": (b"# caf\xe9\nA=1\n", {"A": "2"}, b"# caf\xe9\nA=2\n"),
    "quoting": (
        b"",
        {"A": "a b#$c", "B": "it's", "C": "c:\\dir\\", "D": " '\"\\ "},
        b'A=\'a b#$c\'\nB="it\'s"\nC=c:\\dir\\\nD=" \'\\"\\\\ "\n',
    ),
    "a value that Hermes would split": (b"", {"A": "xGITHUB_TOKEN=y"}, b"export A=xGITHUB_TOKEN=y\n"),
}

UNREADABLE = {
    "an unclosed quote": (b"A=1\n\nB='hunter2\nC=3\n", 3, "quote"),
    "a line of prose": (b"A=1\r\nmy hunter2\r\n", 2, "NAME=value"),
    "UTF-16": ("A=hunter2\n".encode("utf-16"), 1, "UTF-16"),
    "a backslash before the closing quote": (b'A="hunter2\\\\"\nB="2"\n', 1, "backslash"),
    "past the size limit": (b"#" * (MAX_BYTES + 1), 1, "larger"),
}


@pytest.mark.parametrize(("data", "expected"), READS.values(), ids=READS)
def test_read(data, expected):
    assert read(data) == expected


@pytest.mark.parametrize(("before", "changes", "after"), EDITS.values(), ids=EDITS)
def test_edit(before, changes, after):
    assert edit(before, changes) == after
    assert edit(after, changes) == after


@pytest.mark.parametrize(("data", "line", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_a_file_that_does_not_parse_is_refused_without_quoting_it(data, line, cause):
    for attempt in (lambda: read(data), lambda: edit(data, {"Z": "1"})):
        with pytest.raises(EnvError, match=cause) as refusal:
            attempt()
        assert refusal.value.line == line
        assert "hunter2" not in str(refusal.value)
        assert refusal.value.__context__ is None


@pytest.mark.parametrize(
    "value", ["hunter2${X}", "hunter2\nB=1", "hunter2\0", " hunter2\\", "hunter2é", "\ud800"]
)
def test_a_value_that_hermes_would_alter_is_refused(value):
    fault = value_fault(value, "MY_TOKEN")
    with pytest.raises(EnvError) as refusal:
        edit(b"", {"MY_TOKEN": value})
    assert fault in refusal.value.cause
    assert "hunter2" not in str(refusal.value)


def test_a_name_cannot_smuggle_in_a_line():
    with pytest.raises(EnvError, match="name"):
        edit(b"", {"A=1\nB": "2"})


def test_text_outside_ascii_is_not_added_to_a_latin1_file():
    with pytest.raises(EnvError, match="line 2: the file is not UTF-8"):
        edit(b"A=1\n# caf\xe9\n", {"B": "é"})


names = st.sampled_from("ABCD")
values = st.text("ab \t'\"\\#$={}_Né😀").filter(lambda value: not value_fault(value))
assignments = st.tuples(
    st.sampled_from(["", "", "export ", "  "]),
    names,
    st.sampled_from(["=", " = "]),
    st.sampled_from(["1", "a b", "a#b", "'x # y'", '"q\\"q"', "''", "é"]),
    st.sampled_from(["", "", " ", "  # note"]),
).map("".join)
files = st.builds(
    lambda bom, lines, ending, final: (bom + ending.join(lines) + ending * final).encode(),
    st.sampled_from(["", "\ufeff"]),
    st.lists(assignments | st.sampled_from(["", "# note", "  "]), max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
changes = st.dictionaries(names, st.none() | values)


def as_dotenv_reads(data):
    return dotenv_values(stream=io.StringIO(data.decode("utf-8-sig")), interpolate=False)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(files, changes)
def test_dotenv_reads_back_the_declared_values_and_all_else_stays(data, changes):
    result = edit(data, changes)

    expected = {name: value for name, value in (as_dotenv_reads(data) | changes).items() if value is not None}
    assert as_dotenv_reads(result) == expected
    assert not set(read(result).stale) & set(changes)
    assert result.count(b"# note") == data.count(b"# note")
    remaining = iter(result.removeprefix(BOM).splitlines())
    for line in data.removeprefix(BOM).splitlines():
        assert as_dotenv_reads(line).keys() & changes or line in remaining
    assert edit(result, changes) == result
