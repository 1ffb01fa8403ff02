"""Whatever is done to a file that users write, reading it gives a result or a message, and nothing else."""

import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_ops.hermes import envfile, schedules
from hermes_ops.inventory.load import load_as_written
from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.inventory.sources import Sources
from hermes_ops.operations.describe import leaves, merged
from hermes_ops.playbook.load import load as load_playbook
from hermes_ops.shipped import INVENTORIES, PLAYBOOKS
from hermes_ops.yamlfile.edit import rewrite
from hermes_ops.yamlfile.read import YamlError, parse, same

FUZZ = settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
PIECES = [
    *"\n\r\t :-#[]{},'\"\\&*!|>%@=$\0\ufeffé🙂",
    "\n  ",
    "---\n",
    "<<: ",
    "{{ ",
    " }}",
    "null",
    "0.20",
    "!vault ",
    "[1:2]",
]
INI = "[web]\nweb[01:03] ansible_port=22 x='a b'\n[web:vars]\nhermes={'sleeps': True}\n[all:children]\nweb\n"


@st.composite
def damaged(draw, texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + draw(st.sampled_from(["", *PIECES]))
            + text[at + draw(st.sampled_from([0, 1, 5, 40])) :]
        )
    return text


@FUZZ
@given(
    damaged([(INVENTORIES / name).read_text() for name in ("mac-and-vps.yml", "hub-and-spokes.yml")] + [INI])
)
def test_an_inventory(tmp_path, text):
    (tmp_path / "hosts").write_text(text)
    try:
        loaded = load_as_written(Sources((tmp_path / "hosts",)))
    except InventoryError as error:
        assert all(mistake.file and mistake.message for mistake in error.mistakes)
    else:
        assert all(isinstance(merged(list(leaves(loaded, name))), dict) for name in loaded.inventory.hosts)


@FUZZ
@given(damaged([path.read_text() for path in sorted(PLAYBOOKS.iterdir())]))
def test_a_playbook(tmp_path, text):
    (tmp_path / "play.yml").write_text(text)
    try:
        assert load_playbook(str(tmp_path / "play.yml"), load_as_written(Sources(("a,b",))), "a")
    except InventoryError as error:
        assert all(mistake.file and mistake.message for mistake in error.mistakes)


@FUZZ
@given(damaged(["# c\nmodel: &m\n  default: m1  # cheap\nother: {<<: *m, list: [1, 2]}\ntext: |\n  a\n"]))
def test_a_config_is_edited_exactly_or_refused(text):
    with suppress(YamlError):
        wanted = {**parse(text), "model": {"default": "m2"}}
        assert same(parse(rewrite(text, wanted)), wanted)


@FUZZ
@given(damaged(["# c\nexport A=1 # note\nB='two\nlines'\nC=\"x\\n\"\n"]))
def test_an_env_is_edited_exactly_or_refused(text):
    with suppress(envfile.EnvError):
        before = envfile.read(text.encode()).values
        assert envfile.read(envfile.edit(text.encode(), {"A": "new value"})).values == {
            **before,
            "A": "new value",
        }


@FUZZ
@given(damaged(["*/5 8-18 1,15 * 1-5", "every 30m"]))
def test_a_schedule_reads_back_as_itself_or_is_refused(text):
    with suppress(schedules.BadSchedule):
        assert schedules.parse(schedules.parse(text)["display"]) == schedules.parse(text)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (
            "a: &a [x, x]\n"
            + "".join(
                f"{n}{n}: &{n} [{f'*{m}, ' * 9}]\n" for m, n in zip("abcdefghij", "bcdefghijk", strict=True)
            ),
            "alias",
        ),
        ("all: " + "[" * 100_000, "nest"),
        ("#" * 5_000_000, "larger than"),
        ("all: {hosts: {'h[0:999999999]': }}", "100,000"),
    ],
    ids=["aliases", "nesting", "size", "hosts"],
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(box, text, limit):
    (box.folder / "inventory.yml").write_text(text)
    capped = f"ulimit -v 400000; ulimit -t 5; exec {sys.executable} -m hermes_ops.cli plan"

    run = subprocess.run(["sh", "-c", capped], capture_output=True, text=True)

    assert (run.returncode, limit in run.stderr) == (2, True), run.stderr[-300:]
