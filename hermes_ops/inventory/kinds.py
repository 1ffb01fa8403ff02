"""The kinds of value that the schema is made of. Each merges, renders and checks its own layers."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, field

from hermes_ops.inventory.mistakes import Mistakes, Near, Place, Unusable
from hermes_ops.inventory.rendering import Deferred, Fault, render, render_or_defer
from hermes_ops.inventory.scope import CIRCULAR, Scope
from hermes_ops.inventory.values import Layers, Value

INVALID: Any = object()  # in the place of a value whose mistake is recorded
_READING = object()

Gathered = dict[str, list[Value]]
Results = dict[tuple[Any, ...], Any]


class Kind(Struct, eq=False):
    def read(self, layers: Layers, reader: "Reader") -> Any:
        """None if the value is not set. Raises Unusable."""
        raise NotImplementedError


class Reader:
    """Reads for one profile of one host. What holds no template is read once for the whole inventory."""

    def __init__(self, scope: Scope, bot: str, mistakes: Mistakes, shared: Results) -> None:
        self.scope = scope
        self.mistakes = mistakes
        self._bot = bot
        self._shared = shared
        self._own: Results = {}
        self._own_reads = 0

    def read(self, kind: Kind, layers: Layers) -> Any:
        templated = any(layer.templated for layer in layers)
        key = (kind, *layers)
        if key in self._shared:
            return self._shared[key]
        before = self._own_reads
        if key in self._own or templated:
            self._own_reads += 1
        if key not in self._own:
            self._own[key] = _READING
            try:
                self._own[key] = kind.read(layers, self)
            except Unusable as unusable:
                self.record(unusable, templated)
                self._own[key] = INVALID
        if self._own[key] is _READING:
            raise Unusable(layers[-1].place, CIRCULAR)
        if self._own_reads == before:  # plain text can still name a template file
            self._shared[key] = self._own[key]
        return self._own[key]

    def record(self, unusable: Unusable, templated: bool) -> None:
        self.mistakes.add(unusable.place, unusable.message, unusable.near, self._bot if templated else None)

    def shape(self, value: Value) -> Value:
        """Rendered far enough to show whether it is a mapping, with no secret's lookup run."""
        shown = render_or_defer(value, self.scope)
        return self.scope.follow(value) if isinstance(shown, Deferred) else shown

    def gather(self, layers: Layers) -> Gathered:
        """The layers of each key of a mapping. An empty layer says nothing."""
        gathered: Gathered = {}
        for layer in layers:
            try:
                shown = self.shape(layer)
                if not isinstance(shown.data, dict | None):
                    raise Unusable(shown.place, expected("a mapping", shown))
            except Unusable as unusable:
                self.record(unusable, layer.templated)
                continue
            for key, member in (shown.data or {}).items():
                gathered.setdefault(key, []).append(member)
        return gathered


def expected(wanted: str, found: Value) -> str:
    if found.templated and isinstance(found.data, str):
        return f"expected {wanted}, but a lookup gives text. Put the lookup on a single key."
    shapes: dict[type, str] = {dict: "a mapping", list: "a list", type(None): "nothing"}
    shape = shapes.get(type(found.data))
    return f"expected {wanted}, found {shape}." if shape else f"expected {wanted}."


def valid(fields: Mapping[str, Any] | None) -> dict[str, Any]:
    """Without the members whose mistakes are recorded, so that checking can go on."""
    if fields is None or fields is INVALID:
        return {}
    return {key: member for key, member in fields.items() if member is not INVALID}


class Scalar(Kind):
    """`parse` is given the text as written, and raises ValueError or returns None to refuse it."""

    wanted: str
    parse: Callable[[str], Any]

    def read(self, layers: Layers, reader: Reader) -> Any:
        value = render(layers[-1], reader.scope)
        if value.data is None:
            return None
        try:
            result = None if isinstance(value.data, dict | list) else self.parse(value.text)
        except ValueError:
            result = None
        if result is None:
            raise Unusable(value.place, expected(self.wanted, value))
        return result


class Choice(Kind):
    choices: tuple[str, ...]

    def read(self, layers: Layers, reader: Reader) -> str | None:
        value = render(layers[-1], reader.scope)
        if value.data is None:
            return None
        word = next(iter(value.data), "") if isinstance(value.data, dict) else value.text
        if value.text not in self.choices:
            raise Unusable(value.place, "unknown value.", Near(word, self.choices))
        return value.text


class SecretText(Kind):
    """Text as written, or a lookup that waits until it is needed."""

    fault: Fault | None = None
    wrap: Callable[[str], Any] = str

    def read(self, layers: Layers, reader: Reader) -> Any:
        value = render_or_defer(layers[-1], reader.scope, self.fault)
        if isinstance(value, Deferred):
            return value
        if value.data is None:
            return None
        if isinstance(value.data, dict | list):
            raise Unusable(value.place, expected("text", value))
        if why := self.fault and self.fault(value.text):
            raise Unusable(value.place, why)
        return self.wrap(value.text)


class ListOf(Kind):
    """A list replaces the one that it inherits. One item needs no brackets."""

    item: Kind

    def read(self, layers: Layers, reader: Reader) -> tuple[Any, ...] | None:
        value = render(layers[-1], reader.scope)
        if value.data is None:
            return None
        items = value.data if isinstance(value.data, list) else [value]
        results = [reader.read(self.item, [item]) for item in items]
        for item, result in zip(items, results, strict=True):
            if result is None:
                reader.mistakes.add(item.place, "the item is empty. Fill it in or remove it.")
        return tuple(result for result in results if result is not None and result is not INVALID)


class Unsupported(Kind):
    why: str

    def read(self, layers: Layers, reader: Reader) -> None:
        if layers[-1].data is not None:
            raise Unusable(layers[-1].place, self.why)


class Section(Kind):
    """A mapping with known keys, read as a dict of those that are set. `null` undoes what it inherits."""

    keys: Mapping[str, Kind]
    required: Mapping[str, str] = field(default_factory=dict)  # key: what to write

    def read(self, layers: Layers, reader: Reader) -> Any:
        shown = [reader.shape(layer) for layer in layers]
        if shown[-1].data is None:
            return None
        if not isinstance(shown[-1].data, dict):
            example = "".join(f" with {text}" for text in self.required.values())
            raise Unusable(shown[-1].place, expected(f"a mapping{example}", shown[-1]))
        undone = max((index + 1 for index, layer in enumerate(shown) if layer.data is None), default=0)
        return self.fields(self.gather(shown[undone:], reader), reader, shown[-1].place)

    def gather(self, layers: Layers, reader: Reader) -> Gathered:
        gathered = reader.gather(layers)
        for key in gathered.keys() - self.keys.keys():
            supported = [name for name, kind in self.keys.items() if not isinstance(kind, Unsupported)]
            for member in gathered.pop(key):
                reader.mistakes.add(member.place, "unknown key.", Near(key, supported))
        return gathered

    def fields(self, gathered: Gathered, reader: Reader, place: Place) -> dict[str, Any]:
        results = {key: reader.read(self.keys[key], layers) for key, layers in gathered.items()}
        for key, text in self.required.items():
            if results.get(key) is None:
                reader.mistakes.add(place, f'"{key}" is missing. Add {text}.')
                results[key] = INVALID
        return {key: result for key, result in results.items() if result is not None}


class PerProfile(Kind):
    """Left as layers, since each profile renders them with its own `profile`."""

    section: Section
    named: bool = False  # a mapping of names to such sections

    def read(self, layers: Layers, reader: Reader) -> Gathered:
        return reader.gather(layers) if self.named else self.section.gather(layers, reader)
