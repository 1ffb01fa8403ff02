"""A template that only names its host or profile is filled in without Jinja."""

from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from hermes_ops.inventory import jinja
from hermes_ops.inventory.mistakes import Place
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.scope import Member, Scope
from hermes_ops.inventory.values import Value

NAMES = {"profile": "ops", "inventory_hostname": "vps"}
PIECES = [
    *("{{ profile }}", "{{inventory_hostname}}", "{{ group_names }}", "{{- profile }}", "{{ profile.x }}"),
    *("{", "}", "}}", "%", "#", "{% raw %}", "{# #}", "\n", "\r\n", "\r", "\x0c", "\u2028", " ", "é", "\\1"),
]


def followed(text):
    scope = Scope(Member("vps", Place("")), "ops", Outside(Path("/")))
    return scope.follow(Value(Place(""), text, text, templated=True))


def test_the_usual_soul_needs_no_jinja():
    assert followed("# {{ profile }} on {{ inventory_hostname }}\n").data == "# ops on vps\n"


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=2, max_size=5).map("".join))
@example("{{{ profile }}")
@example("{{ profile }}\r\n")
def test_whatever_is_filled_in_is_what_jinja_gives(text):
    if not (value := followed(text)).templated:
        assert value.data == jinja.compiled(text).render(lambda name, _: NAMES[name], NAMES)
