"""Rendering a value: now, or, where it holds a secret's lookup, only when that is needed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from hermes_ops.inventory.declared import Lookup, LookupFailed
from hermes_ops.inventory.mistakes import Mistake, Near, Place, Unusable
from hermes_ops.inventory.outside import Once, known_kind
from hermes_ops.inventory.scope import CIRCULAR, Scope
from hermes_ops.inventory.values import Decrypted, Encrypted, Layers, Value, key_path
from hermes_ops.model.secret import Secret
from hermes_ops.yamlfile.read import MAX_CHARACTERS

T = TypeVar("T")
# Why some text cannot be used, in words that do not quote it; None if it can.
Fault = Callable[[str], str | None]


def render(value: Value, scope: Scope) -> Value:
    """With its lookups run. The members of a list or mapping are left for their own turn."""
    value = scope.follow(value)
    return _Rendering(scope, run_lookups=True).result(value) if _is_template(value) else value


def render_or_defer(value: Value, scope: Scope, fault: Fault | None = None) -> "Value | Deferred":
    """A rehearsal with stand-ins for the lookups shows whether there are any, and what else is wrong."""
    value = scope.follow(value)
    if not _is_template(value):
        return value
    rehearsal = _Rendering(scope, run_lookups=False)
    try:
        result = rehearsal.result(value)
        if not rehearsal.looked_up:
            return result
    except _AfterLookup:
        pass  # the stand-in may be to blame
    return Deferred(value, scope, fault)


class Deferred(Lookup):
    def __init__(self, value: Value, scope: Scope, fault: Fault | None) -> None:
        def text() -> str:
            result = render(value, scope)
            if isinstance(result.data, dict | list):
                raise Unusable(value.place, "a lookup gives one piece of text. Put it on a single key.")
            if not result.text:
                raise Unusable(value.place, "the lookup gave nothing.")
            if why := fault and fault(result.text):
                raise Unusable(value.place, f"the looked-up value {why}")
            return result.text

        self.place = value.place
        self._text = Once(text)

    def secret(self) -> Secret:
        outcome = self._text.result()
        if isinstance(outcome, Unusable):
            raise LookupFailed(str(Mistake(*outcome.place, outcome.message)))
        return Secret(outcome)


class _AfterLookup(Unusable):
    """A template failed once a lookup had answered, so the cause may quote a secret and is left out."""


class _Rendering:
    """One value's rendering, through all the variables that it reaches."""

    def __init__(self, scope: Scope, run_lookups: bool) -> None:
        self.looked_up = False
        self._scope = scope
        self._run_lookups = run_lookups
        self._started: set[Value] = set()
        self._finished: dict[Value, Any] = {}

    def result(self, value: Value) -> Value:
        return self._guarded(value, lambda: as_value(self.native([value]), value.place))

    def native(self, layers: Layers) -> Any:
        """What a template sees of a variable."""
        value = self._scope.follow(layers[-1])
        if isinstance(value.data, dict):
            followed = map(self._scope.follow, layers)
            return _Members(self, [layer for layer in followed if isinstance(layer.data, dict)])
        if value not in self._finished:
            if value in self._started:
                raise Unusable(value.place, CIRCULAR)
            self._started.add(value)
            self._finished[value] = self._evaluate(value)
        return self._finished[value]

    def _evaluate(self, value: Value) -> Any:
        if isinstance(value.data, list):
            return [self.native([item]) for item in value.data]
        if not value.templated:
            return _as_written(value)
        if isinstance(value.data, Encrypted | Decrypted):
            self.looked_up = True
            if isinstance(value.data, Encrypted):
                return self._scope.outside.decrypt(value.data, value.place) if self._run_lookups else "1"
            if not value.text:
                return str(value.data)
        from hermes_ops.inventory import jinja

        def variable(name: str, line: int) -> Any:
            place = _line_of(value, line)
            if name == "lookup":
                return lambda kind, subject, default="": self._lookup(place, kind, subject, default)
            if layers := self._scope.layers(name):
                return self.native(layers)
            undefined = Unusable(place, f'"{name}" is undefined.', Near(name, self._scope))
            return jinja.BUILT_IN.get(name, jinja.missing(undefined))

        template = jinja.compiled(value.text)
        if isinstance(template, jinja.BadSyntax):
            raise Unusable(_line_of(value, template.line), template.cause)
        return self._guarded(value, lambda: template.render(variable, self._scope))

    def _lookup(self, place: Place, name: object, subject: object, default: Any) -> Any:
        from hermes_ops.inventory import jinja

        kind, subject = known_kind(name, place), str(subject)
        named = kind == "env" and not self.looked_up  # a later subject may be an earlier lookup's secret
        self.looked_up = True
        if not self._run_lookups:
            return "1"
        seen = f"${key_path('', subject)} is not set, or is empty" if named else "it was empty"
        nothing = Unusable(place, f"lookup('{kind}') gave nothing: {seen}.")
        return self._scope.outside.look_up(kind, subject, place) or default or jinja.missing(nothing, True)

    def _guarded(self, value: Value, job: Callable[[], T]) -> T:
        from hermes_ops.inventory import jinja

        try:
            return job()
        except Unusable:
            raise
        except jinja.TooLarge:
            raise Unusable(
                value.place, f"the template gives more than {MAX_CHARACTERS:,} characters."
            ) from None
        except jinja.SecurityError:
            raise Unusable(value.place, "the template does something that the sandbox forbids.") from None
        except Exception as error:  # a filter can raise anything, and quote its input
            cause = f"the template failed with {type(error).__name__}. Check its filters and operators."
            if isinstance(error, jinja.UndefinedError) and not self.looked_up:
                cause = str(error)
        raise (_AfterLookup if self.looked_up else Unusable)(value.place, cause)


class _Members(Mapping[Any, Any]):
    """A mapping whose members are rendered as they are asked for: `vault.a` runs no lookup of `vault.b`."""

    def __init__(self, rendering: _Rendering, layers: Layers) -> None:
        self._rendering = rendering
        self._members: dict[Any, list[Value]] = {}
        for layer in layers:
            for member in layer.data.values():
                self._members.setdefault(member.name, []).append(member)

    def __getitem__(self, key: Any) -> Any:
        return self._rendering.native(self._members[key])

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return repr(dict(self))


class _Written:
    """A number that prints as it was written, so that `v{{ release }}` is v0.20 and not v0.2."""

    text: str

    def __str__(self) -> str:
        return self.text


class _WrittenInt(_Written, int): ...


class _WrittenFloat(_Written, float): ...


def _as_written(value: Value) -> Any:
    if type(value.data) not in (int, float):
        return value.data
    number = _WrittenInt(value.data) if isinstance(value.data, int) else _WrittenFloat(value.data)
    number.text = value.text
    return number


def as_value(native: Any, place: Place) -> Value:
    """A template's result, which is never rendered again."""
    from hermes_ops.inventory import jinja

    if isinstance(native, jinja.Undefined):
        native._fail_with_undefined_error()
    if native is None:
        return Value(place, None)
    if isinstance(native, bool):
        return Value(place, native, str(native).lower())
    for kind in (str, int, float):
        if isinstance(native, kind):
            return Value(place, kind(native), str(native))
    if isinstance(native, Mapping):
        members = {}
        for name, member in native.items():
            members[str(name)] = as_value(member, place._replace(key=key_path(place.key, str(name))))
            members[str(name)].name = as_value(name, place).data
        return Value(place, members)
    if isinstance(native, Iterable):
        return Value(place, [as_value(item, place) for item in native])
    raise TypeError


def _is_template(value: Value) -> bool:
    return value.templated and isinstance(value.data, str)


def _line_of(template: Value, line: int) -> Place:
    """Lines count within a template file. A string in YAML may be folded, so it has only its key's line."""
    return template.place if template.place.line else template.place._replace(line=line)
