import pytest

from hermes_ops.yamlfile import read
from hermes_ops.yamlfile.read import YamlError, compose, decode, parse, same

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP_ALIASES = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))

REFUSED = {
    "an unclosed quote": ('a: 1\nb: "hunter2\n', 2, "quoted scalar"),
    "a tab": ("a:\n\tb: hunter2\n", 2, "tab"),
    "a control character": ("a: 1\r\nb: hunter2\x07\r\n", 2, "control character"),
    "a list at the top": ("# c\n- hunter2\n", 2, "not a mapping"),
    "two documents": ("a: 1\n---\nb: hunter2\n", 2, "another document"),
    "an unknown tag": ("a: 1\nb: !hunter2 x\n", 2, "unknown tag"),
    "an unknown alias": ("a: 1\nb: *hunter2\n", 2, "no anchor"),
    "a recursive alias": ("a: &hunter2\n  - *hunter2\n", 2, "contains it"),
    "a bad number": ("a: 1\nb: !!int hunter2\n", 2, "not a valid int"),
    "a bad date": ("a:\n  - 2024-13-45\n", 2, "not a valid timestamp"),
    "an unquoted template": ("a: 1\nb: {{ hunter2 }}\n", 2, "quote"),
    "deep nesting": ("a:\n" + "- " * 100_000, 2, "nest"),
    "deep nesting through aliases": (DEEP_ALIASES, 100, "nest"),
    "an alias bomb": (ALIAS_BOMB, 17, "aliases expanded"),
    "a huge number": ("a: 1" + ":1" * 100_000, 1, "digits"),
    "a huge file": ("#" * (read.MAX_CHARACTERS + 1), 1, "longer"),
}


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("", {}),
        ("# only this\n", {}),
        ("---\n", {}),
        ("\ufeffa: 1\r\n", {"a": 1}),
        ("a: 1\na: 2\n", {"a": 2}),
        ("a: off\nb: 1:30\nc: 010\nd: 1e3\n", {"a": False, "b": 90, "c": 8, "d": "1e3"}),
        ("a: &x {k: 1}\nb: {<<: *x, j: 2}\n", {"a": {"k": 1}, "b": {"k": 1, "j": 2}}),
    ],
)
def test_parse_reads_as_hermes_does(text, data):
    assert same(parse(text), data)


def test_aliased_values_are_copies():
    data = parse("a: &x {k: [1]}\nb: *x\n")
    data["a"]["k"].append(2)
    assert data["b"] == {"k": [1]}


def test_compose_leaves_unknown_tags_on_the_nodes():
    [(_, value)] = compose("\ufeff\na: !unsafe x\n").value
    assert (value.tag, value.value, value.start_mark.line) == ("!unsafe", "x", 1)


@pytest.mark.parametrize(("text", "line", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_line_and_cause_and_quotes_nothing(text, line, cause):
    with pytest.raises(YamlError, match=cause) as refusal:
        parse(text)
    assert refusal.value.line == line
    assert "hunter2" not in repr(refusal.value)
    assert refusal.value.__context__ is None


def test_decode_keeps_the_bom_and_line_endings():
    assert decode(b"\xef\xbb\xbfa: 1\r\n") == "\ufeffa: 1\r\n"


def test_decode_names_the_line_that_is_not_utf8():
    with pytest.raises(YamlError, match="line 2: the file is not UTF-8") as refusal:
        decode(b"a: 1\nb: caf\xe9\n")
    assert refusal.value.__context__ is None


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (True, 1, False),
        ("1", 1, False),
        (1.0, 1, False),
        ({1: "x"}, {True: "x"}, False),
        ([1, 2], [2, 1], False),
        ([1], [1, 1], False),
        ({"a": [float("nan")]}, {"a": [float("nan")]}, True),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
    ],
)
def test_same(a, b, expected):
    assert same(a, b) is same(b, a) is expected
