from pathlib import Path

import pytest
import yaml

from hermes_ops.yamlfile import read
from hermes_ops.yamlfile.edit import rewrite
from hermes_ops.yamlfile.read import YamlError, parse

CASES = yaml.safe_load(Path(__file__).with_name("edit_cases.yml").read_bytes())
ALL_CASES = CASES["reversible"] | CASES["one_way"]


@pytest.mark.parametrize("case", ALL_CASES.values(), ids=ALL_CASES)
def test_only_what_differs_is_changed(case):
    assert rewrite(case["before"], parse(case["after"])) == case["after"]


@pytest.mark.parametrize("case", CASES["reversible"].values(), ids=CASES["reversible"])
def test_undoing_an_edit_gives_the_original_bytes(case):
    assert rewrite(case["after"], parse(case["before"])) == case["before"]


def test_a_thousand_edits_take_no_more_parses_than_one(monkeypatch):
    text = "".join(f"key{n}:\n  value: {n}  # note\n" for n in range(1000))
    checked = []
    check_limits = read._check_limits
    monkeypatch.setattr(read, "_check_limits", lambda text: checked.append(check_limits(text)))

    result = rewrite(text, {f"key{n}": {"value": "new"} for n in range(1000)})

    assert result == "".join(f"key{n}:\n  value: new  # note\n" for n in range(1000))
    assert len(checked) <= 3


@pytest.mark.parametrize(
    ("text", "wanted", "line", "cause"),
    [
        ("a: 1\nb: [hunter2\n", {}, 2, "did not find expected"),
        ("a: 1\nb: 2\n", {"a": 1, "b": "hunter2\ud800"}, 2, "would not parse"),
        ("a: 1\n", {"a": b"hunter2"}, 1, "type bytes"),
    ],
)
def test_what_cannot_be_done_exactly_is_refused(text, wanted, line, cause):
    with pytest.raises(YamlError, match=cause) as refusal:
        rewrite(text, wanted)
    assert refusal.value.line == line
    assert "hunter2" not in str(refusal.value)


def test_one_item_leaves_a_long_list_without_moving_the_others():
    lines = [f"- {n}  # about {n}\n" for n in range(3000)]
    result = rewrite("a:\n" + "".join(lines), {"a": [n for n in range(3000) if n != 5]})
    assert result == "a:\n" + "".join([*lines[:5], "# about 5\n", *lines[6:]])
