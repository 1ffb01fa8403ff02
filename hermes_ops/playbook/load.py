"""From a playbook's file to its plays, or to every mistake in it."""

import os
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from hermes_ops.inventory import scalars
from hermes_ops.inventory.declared import Host
from hermes_ops.inventory.files import read_text
from hermes_ops.inventory.kinds import ListOf, Reader, Scalar, Section, valid
from hermes_ops.inventory.load import Loaded
from hermes_ops.inventory.mistakes import InventoryError, Mistakes, Near, Place, Unusable
from hermes_ops.inventory.patterns import select
from hermes_ops.inventory.rendering import as_value
from hermes_ops.inventory.scope import OURS, Member, Scope, Variables
from hermes_ops.inventory.values import Document, Value
from hermes_ops.playbook.arguments import FIRST_FALSE, conditions
from hermes_ops.playbook.verbs import VERBS
from hermes_ops.shipped import PLAYBOOKS
from hermes_ops.yamlfile.read import YamlError, compose

_TAGS = ListOf(scalars.LINE)
_PLAY = Section(
    {
        "name": scalars.LINE,
        "hosts": ListOf(scalars.LINE),
        "serial": ListOf(scalars.BATCH),
        "max_fail_percentage": scalars.PERCENTAGE,
        "tags": _TAGS,
        "retire": scalars.FLAG,
        "gather_facts": Scalar(
            "false: there are no Ansible facts", lambda text: text.lower() in ("false", "no") or None
        ),
    },
    required={"hosts": "`hosts: all`"},
)
_TASK = Section(
    {
        "register": scalars.matching("a variable's name, other than hermes", r"(?!hermes$)[A-Za-z_]\w*"),
        "ignore_errors": scalars.FLAG,
        "tags": _TAGS,
    }
)
_NOTHING = Value(Place(""), {})


class Task(Struct, frozen=True):
    name: str
    verb: str
    arguments: Value
    when: Value | None
    register: str | None = None
    ignore_errors: bool = False
    tags: tuple[str, ...] = ()


class Play(Struct, frozen=True):
    name: str
    hosts: list[Host]
    variables: Variables
    tasks: list[Task]
    serial: tuple[int | str, ...] = ()
    max_fail_percentage: float | None = None
    tags: tuple[str, ...] = ()
    retire: bool = False


def load(name: str, loaded: Loaded, limit: str | None) -> list[Play]:
    """Raises InventoryError."""
    mistakes = Mistakes()
    try:
        root = _root(name, mistakes)
    except Unusable as unusable:
        mistakes.add(unusable.place, unusable.message, unusable.near)
        root = Value(Place(name), [])
    reader = _PlayReader(loaded, limit, mistakes)
    plays = [reader.play(value) for value in root.data]
    mistakes.raise_any()
    return plays


def _root(name: str, mistakes: Mistakes) -> Value:
    shipped = {path.stem: path for path in sorted(PLAYBOOKS.glob("*.yml"))}
    path = Path(name) if os.path.isfile(name) else shipped.get(name.removesuffix(".yml"))
    if path is None:
        raise Unusable(Place(name), "no such file or shipped playbook.", Near(name, shipped))
    try:
        node = compose(read_text(path, name))
    except YamlError as error:
        raise Unusable(Place(name, error.line), f"not valid YAML: {error.cause}.") from None
    if not isinstance(node, yaml.SequenceNode) or not node.value:
        raise Unusable(Place(name, 1), "expected a list of plays. Start with `- hosts: all`.")
    document = Document(name, mistakes)
    return Value(Place(name), [document.value(item, document.place(item)) for item in node.value])


class _PlayReader:
    def __init__(self, loaded: Loaded, limit: str | None, mistakes: Mistakes) -> None:
        self._loaded, self._mistakes = loaded, mistakes
        self._given = {"ansible_limit": as_value(limit, Place("--limit"))} if limit else {}

    def play(self, value: Value) -> Play:
        written = self._mapping(value, "a play, which has `hosts` and `tasks`")
        variables = self._given | self._mapping(written.pop("vars", _NOTHING), "a mapping of variables")
        if OURS in variables:
            self._mistakes.add(variables[OURS].place, "a play cannot declare. Put this in the inventory.")
        member = Member("", value.place, own=[variables, *self._loaded.groups.extra])
        reader = Reader(Scope(member, "default", self._loaded.outside), "", self._mistakes, {})
        listed = written.pop("tasks", None)
        if listed is None or not isinstance(listed.data, list):
            self._mistakes.add((listed or value).place, "expected `tasks`, as a list.")
        tasks = (
            [self._task(item, reader) for item in listed.data]
            if listed and isinstance(listed.data, list)
            else []
        )
        fields = self._fields(_PLAY, written, reader, value.place, ("vars", "tasks"))
        fields.pop("gather_facts", None)
        patterns = fields.pop("hosts", ())
        hosts = self._hosts(",".join(patterns), written["hosts"].place) if patterns else []
        return Play(
            fields.pop("name", ",".join(patterns)), hosts, variables, [*filter(None, tasks)], **fields
        )

    def _task(self, value: Value, reader: Reader) -> Task | None:
        written = {
            key.removeprefix("ansible.builtin."): member
            for key, member in self._mapping(value, "a task").items()
        }
        verbs = {key: written.pop(key) for key in list(written) if key in VERBS}
        name, when = written.pop("name", None), written.pop("when", None)
        known = len(self._mistakes)
        fields = self._fields(_TASK, written, reader, value.place, ("name", "when", *VERBS))
        if len(verbs) != 1:
            if verbs or len(self._mistakes) == known:
                self._mistakes.add(value.place, "a task does exactly one thing.", Near("", VERBS))
            return None
        ((verb, arguments),) = verbs.items()
        for condition in conditions(when) if when else ():
            self._check_syntax(condition)
        return Task(
            name.text if name else verb, verb, self._arguments(verb, arguments, reader), when, **fields
        )

    def _arguments(self, name: str, value: Value, reader: Reader) -> Value:
        """All that can be checked without a host's variables."""
        verb = VERBS[name]
        if value.data is None:
            value = Value(value.place, {})
        elif verb.short and not isinstance(value.data, dict):
            value = Value(value.place, {verb.short: value}, templated=value.templated)
        members = self._mapping(value, "a mapping of arguments, such as {}")
        for key, layers in verb.arguments.gather([Value(value.place, members)], reader).items():
            kind = verb.arguments.keys[key]
            for part in conditions(layers[-1]) if kind is FIRST_FALSE else layers:
                if part.templated:
                    self._check_syntax(part)
                elif kind is not FIRST_FALSE:
                    reader.read(kind, [part])
        for key in ({*verb.arguments.required} | ({verb.short} if verb.short else set())) - members.keys():
            self._mistakes.add(value.place, f'"{key}" is missing.')
        return value

    def _fields(
        self,
        section: Section,
        written: dict[str, Value],
        reader: Reader,
        place: Place,
        others: tuple[str, ...],
    ) -> dict[str, Any]:
        for key in written.keys() - section.keys.keys():
            message = "not a keyword or operation that hermes-ops has."
            self._mistakes.add(written[key].place, message, Near(key, [*section.keys, *others]))
        return valid(
            section.fields({key: [written[key]] for key in written if key in section.keys}, reader, place)
        )

    def _hosts(self, pattern: str, place: Place) -> list[Host]:
        try:
            return select(self._loaded.inventory, pattern, place)
        except InventoryError as error:
            for mistake in error.mistakes:
                self._mistakes.add(place, mistake.message)
            return []

    def _mapping(self, value: Value, wanted: str) -> dict[str, Value]:
        if not isinstance(value.data, dict):
            self._mistakes.add(value.place, f"expected {wanted}.")
        return dict(value.data) if isinstance(value.data, dict) else {}

    def _check_syntax(self, value: Value) -> None:
        from hermes_ops.inventory import jinja

        for item in value.data if isinstance(value.data, list) else [value]:
            if item.templated and isinstance(bad := jinja.compiled(item.text), jinja.BadSyntax):
                self._mistakes.add(item.place, bad.cause)
