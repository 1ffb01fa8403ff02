"""Random edits of random files, written in every style that people use."""

import copy
import datetime
import re

import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hermes_ops.yamlfile.edit import rewrite
from hermes_ops.yamlfile.read import parse, same

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
randoms = st.randoms(use_true_random=True)

KEYS = ["a", "b", "c", "model", "é😀", "1", "'two words'", '"q"', "x-y", "port"]
SCALARS = [
    "1",
    "x",
    "off",
    "null",
    "~",
    "'a # b'",
    '"é😀"',
    "1.5",
    "a b",
    "a#b",
    "!!str 5",
    "''",
    "2024-01-02",
]
NEW_VALUES = [
    *(None, True, 0, -7, 1e20, float("nan"), datetime.date(2024, 1, 2), [], {}),
    *("", "x", "off", "1:30", "007", "1e3", "a: b", "# c", "it's", " pad ", "😀", "a,b", "- x", "<<", "*a"),
    *("one\ntwo\n", "one\n\n  two", "line\n", "two\n\n", "\t\x00\x85\u2028"),
]


class Writer:
    """Writes a messy file. Comments are numbered, so that a lost one is noticed."""

    def __init__(self, random):
        self.random = random
        self.step = random.choice([1, 2, 2, 3, 4])
        self.anchors = []
        self.mapping_anchors = []
        self.count = 0

    def chance(self, share):
        return self.random.random() < share

    def number(self):
        self.count += 1
        return self.count

    def document(self):
        above = "---\n" * self.chance(0.2) + self.filler()
        text = above + (self.mapping(0, 3) + "...\n" * self.chance(0.1) if self.chance(0.95) else "")
        text = text.removesuffix("\n") if self.chance(0.2) else text
        return "\ufeff" * self.chance(0.2) + text.replace("\n", self.random.choice(["\n", "\n", "\r\n"]))

    def end(self):
        return (f"  # note{self.number()}." if self.chance(0.25) else " " * self.chance(0.1)) + "\n"

    def filler(self):
        lines = ""
        while self.chance(0.2):
            lines += " " * self.random.choice([0, 0, 2, 4, 9])
            lines += f"# note{self.number()}.\n" if self.chance(0.6) else "\n"
        return lines

    def keys(self):
        pick = self.random.choices if self.chance(0.1) else self.random.sample
        return pick(KEYS, k=self.random.randint(1, 4))

    def mapping(self, column, depth):
        margin = " " * column
        text = ""
        if self.mapping_anchors and self.chance(0.3):
            first, second = self.random.choices(self.mapping_anchors, k=2)
            text = (
                f"{margin}<<: " + (f"*{first}" if self.chance(0.7) else f"[*{first}, *{second}]") + self.end()
            )
        return text + "".join(f"{margin}{key}:{self.value(column, depth, True)}" for key in self.keys())

    def sequence(self, column, depth):
        items = range(self.random.randint(1, 4))
        return "".join(f"{' ' * column}-{self.value(column, depth, False)}" for _ in items)

    def value(self, column, depth, under_key):
        if self.anchors and self.chance(0.08):
            return f" *{self.random.choice(self.anchors)}{self.end()}"
        kinds = ["scalar"] * 4 + ["empty", "text", "wrapped"] + ["mapping", "mapping", "list", "flow"] * depth
        kind = self.random.choice(kinds)
        anchor = f"n{self.number()}" if self.chance(0.1) else None
        inner = column + self.step
        if kind in ("mapping", "list"):
            write = self.mapping if kind == "mapping" else self.sequence
            if not under_key and not anchor and self.chance(0.8):
                text = " " + write(column + 2, depth - 1).lstrip(" ")
            else:
                indentless = kind == "list" and under_key and self.chance(0.5)
                text = self.end() + self.filler() + write(column if indentless else inner, depth - 1)
        elif kind == "text":
            header = self.random.choice(["|", ">", "|-", ">-", "|+", f"|{self.step}"])
            text = f" {header}{self.end()}{' ' * inner}one\n\n{' ' * inner}# two\n" + "\n" * self.chance(0.3)
        elif kind == "wrapped":
            quote = self.random.choice(["", "'", '"'])
            text = f" {quote}one\n{' ' * inner}two{quote}{self.end()}"
        elif kind == "flow":
            text = f" {self.flow(inner, depth)}{self.end()}"
        else:
            text = ("" if kind == "empty" else " " + self.random.choice(SCALARS)) + self.end()
        if anchor:
            self.anchors.append(anchor)
            self.mapping_anchors += [anchor] * (kind == "mapping")
            text = f" &{anchor}{text}"
        return text + ("" if kind in ("text", "mapping", "list") else self.filler())

    def flow(self, column, depth):
        def item():
            if self.anchors and self.chance(0.1):
                return "*" + self.random.choice(self.anchors)
            return self.flow(column, depth - 1) if depth and self.chance(0.2) else self.random.choice(SCALARS)

        def gap():
            return self.end() + " " * column if self.chance(breaks) else " " * self.chance(0.7)

        breaks = self.random.choice([0, 0, 0.4, 1])
        opening, closing = self.random.choice(["[]", "{}"])
        keys = self.keys() if self.chance(0.8) else []
        entries = [gap() + f"{key}: " * (opening == "{") + item() for key in keys]
        return opening + ",".join(entries) + "," * (bool(keys) and self.chance(0.2)) + gap() + closing


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from collections(item)


def new_value(random, depth=2):
    if depth and random.random() < 0.3:
        items = [new_value(random, depth - 1) for _ in range(random.randint(1, 3))]
        return items if random.random() < 0.5 else dict(zip(["k", "no", 5], items, strict=False))
    return copy.copy(random.choice(NEW_VALUES))


def edited(random, data):
    data = copy.deepcopy(data)
    for _ in range(random.choice([1, 1, 2, 5])):
        target = random.choice(list(collections(data)))
        action = random.choice(["add", "set", "remove"]) if target else "add"
        if action == "add" and isinstance(target, list):
            target.insert(random.randint(0, len(target)), new_value(random))
        elif action == "add":
            target[random.choice(["new", "on", 7, "a b", "<<"])] = new_value(random)
        else:
            key = random.choice(list(target) if isinstance(target, dict) else range(len(target)))
            if action == "set":
                target[key] = new_value(random)
            else:
                del target[key]
    return data


def check_edit(text, wanted):
    result = rewrite(text, wanted)
    for loader in (yaml.CSafeLoader, yaml.SafeLoader):
        assert same(yaml.load(result, loader) or {}, wanted)
    assert re.findall(r"# note\d+\.", result) == re.findall(r"# note\d+\.", text)
    assert result.startswith("\ufeff") == text.startswith("\ufeff")
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n", result)
    assert rewrite(result, wanted) == result


@seeded
@given(randoms)
def test_pyyaml_reads_back_the_wanted_data_and_every_comment_stays(random):
    text = Writer(random).document()
    check_edit(text, edited(random, parse(text)))


def check_added_key(random, text):
    data = parse(text)
    wanted = copy.deepcopy(data)
    target = random.choice([c for c in collections(wanted) if isinstance(c, dict) and (c or c is wanted)])
    target["new"] = new_value(random)
    result = rewrite(text, wanted)
    remaining = iter(result)
    assert all(character in remaining for character in text), "text was only inserted"
    assert rewrite(result, data) == text


def is_reversible(text):
    """Not if an alias has to be written out, or a block scalar that ends the file needs a `-`."""
    return "*" not in text and not text.endswith("# two")


@seeded
@given(randoms)
def test_adding_a_key_only_inserts_and_removing_it_gives_the_original_bytes(random):
    text = Writer(random).document()
    assume(is_reversible(text))
    check_added_key(random, text)


@seeded
@given(
    st.sampled_from(["k: x\n", "k: 'x'\n", "k: |\n  x\n", "k: >\n  x\nz:\n", "{k: x}"]), st.text(), st.text()
)
def test_any_string_can_be_a_key_or_a_value(text, key, value):
    check_edit(text, {"k": value, key: value})
