"""Sandboxed Jinja. It is slow to import, so that waits until a string needs it."""

from collections.abc import Callable, Container, Sized
from functools import cache
from io import StringIO
from operator import itemgetter
from typing import Any, NamedTuple, cast

from jinja2 import ChainableUndefined, StrictUndefined, TemplateAssertionError, TemplateSyntaxError, nodes
from jinja2 import Undefined as Undefined
from jinja2 import UndefinedError as UndefinedError
from jinja2.exceptions import SecurityError as SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from hermes_ops.yamlfile.read import MAX_CHARACTERS

_VARIABLE = "__variable"
_RESULT = "result"
_SET_BY_JINJA = {"loop", "caller", "varargs", "kwargs", "self"}


class _Missing(ChainableUndefined, StrictUndefined):
    """As in Ansible, `missing.key | default(1)` is 1. Any other use is an error."""

    __slots__ = ()
    __repr__ = StrictUndefined._fail_with_undefined_error

    @property
    def _undefined_message(self) -> str:
        return f'"{self._undefined_name}" is undefined.'


class _Empty(_Missing):
    __slots__ = ()

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def missing(error: Exception, testable: bool = False) -> Undefined:
    """Raises `error` when it is used. A `testable` one is also false, for `if` and `or`."""
    return (_Empty if testable else _Missing)(exc=cast(Any, lambda _message: error))


class TooLarge(Exception):
    pass


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Refuses before the memory is taken."""
        for one, times in ((left, right), (right, left)):
            if isinstance(one, Sized) and isinstance(times, int) and len(one) * times > MAX_CHARACTERS:
                raise TooLarge
        if operator == "**" and isinstance(left, int) and left.bit_length() * right > MAX_CHARACTERS:
            raise TooLarge
        return super().call_binop(context, operator, left, right)


_ENVIRONMENT = _Sandbox(
    undefined=_Missing,
    keep_trailing_newline=True,
    trim_blocks=True,
    finalize=lambda result: "" if result is None else result,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"default": dict}
# Ansible's, for conditions.
_ENVIRONMENT.filters["bool"] = lambda value: str(value).lower() in ("true", "yes", "on", "1")
for _outcome in ("changed", "failed", "skipped", "succeeded"):
    _ENVIRONMENT.tests[_outcome] = cast(Any, itemgetter(_outcome))
BUILT_IN = _ENVIRONMENT.globals


class BadSyntax(NamedTuple):
    line: int
    cause: str


class _AskWhenReached(NodeTransformer):
    """Jinja fetches every variable before it starts, which would run the lookups of branches not taken."""

    def __init__(self, assigned: set[str]) -> None:
        self._local = assigned | _SET_BY_JINJA

    def visit_Name(self, node: nodes.Name) -> nodes.Node:
        if node.name in self._local:
            return node
        arguments = [nodes.Const(node.name), nodes.Const(node.lineno)]
        return nodes.Call(nodes.Name(_VARIABLE, "load"), arguments, [], None, None, lineno=node.lineno)


class Template:
    def __init__(self, source: str) -> None:
        tree = _ENVIRONMENT.parse(source)
        self._assigned = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        self._assigned |= {macro.name for macro in tree.find_all(nodes.Macro)}
        _AskWhenReached(self._assigned).visit(tree)
        match tree.body:
            case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
                tree.body = [nodes.Assign(nodes.Name(_RESULT, "store"), expression, lineno=1)]
                self._is_expression = True
            case _:
                self._is_expression = False
        tree.set_environment(_ENVIRONMENT)
        self._compiled = _ENVIRONMENT.from_string(tree)

    def render(self, variable: Callable[[str, int], Any], known: Container[str]) -> Any:
        """Text, or for a lone `{{ expression }}` its value. `variable` takes a name and its line."""
        context = {name: variable(name, 1) for name in self._assigned if name in known}
        context[_VARIABLE] = variable
        if self._is_expression:
            result = getattr(self._compiled.make_module(context), _RESULT)
            if isinstance(result, str | list) and len(result) > MAX_CHARACTERS:
                raise TooLarge
            return result
        text = StringIO()
        for piece in self._compiled.generate(context):
            if text.tell() + len(piece) > MAX_CHARACTERS:
                raise TooLarge
            text.write(piece)
        return text.getvalue()


@cache
def compiled(source: str) -> Template | BadSyntax:
    try:
        return Template(source)
    except TemplateAssertionError as error:  # an unknown filter or test
        return BadSyntax(error.lineno, str(error.message))
    except (TemplateSyntaxError, SyntaxError, RecursionError) as error:  # their messages quote the text
        cause = "is not valid Jinja. Correct it, or mark text that is no template with !unsafe."
        return BadSyntax(error.lineno if isinstance(error, TemplateSyntaxError) else 1, cause)
