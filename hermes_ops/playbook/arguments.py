"""The kinds of value that only playbooks have."""

import re
import shlex
from typing import Any

from hermes_ops.inventory import scalars
from hermes_ops.inventory.kinds import Kind, ListOf, Reader, expected
from hermes_ops.inventory.mistakes import Unusable
from hermes_ops.inventory.rendering import Deferred, render, render_or_defer
from hermes_ops.inventory.values import Layers, Value, has_jinja


class _Said(Kind):
    """Text that ends up on a command line, in a message or on the screen, and so cannot hold a secret."""

    def read(self, layers: Layers, reader: Reader) -> Any:
        if isinstance(render_or_defer(layers[-1], reader.scope), Deferred):
            raise Unusable(layers[-1].place, "a lookup is secret, and this would show it. Put it in `env`.")
        return scalars.TEXT.read(layers, reader)


class _Words(Kind):
    """A list, or a line that is split before it is rendered: a variable is always one word."""

    def read(self, layers: Layers, reader: Reader) -> Any:
        value = layers[-1]
        if not isinstance(value.data, str):
            return ListOf(SAID).read(layers, reader)
        templates = re.findall(r"(?s)\{\{.*?\}\}", value.text) if value.templated else []
        marked = re.sub(r"(?s)\{\{.*?\}\}", "\0", value.text) if value.templated else value.text
        try:
            words = [re.sub("\0", lambda _: templates.pop(0), word) for word in shlex.split(marked)]
        except (ValueError, IndexError):
            raise Unusable(value.place, "a quote is not closed.") from None
        each = (Value(value.place, word, word, value.templated and has_jinja(word)) for word in words)
        return tuple(SAID.read([word], reader) or "" for word in each) or None


class _Conditions(Kind):
    """Bare Jinja expressions, as in Ansible. Gives the first that is false, or else nothing."""

    def read(self, layers: Layers, reader: Reader) -> str | None:
        for value in conditions(layers[-1]):
            result = render(value, reader.scope)
            if not isinstance(result.data, bool):
                raise Unusable(value.place, expected("true or false. Compare it, or add `| bool`", result))
            if not result.data:
                return value.text.removeprefix("{{").removesuffix("}}").strip()
        return None


def conditions(value: Value) -> list[Value]:
    def wrapped(item: Value) -> Value:
        if not isinstance(item.data, str) or item.templated:
            return item
        return Value(item.place, text := f"{{{{ {item.text.strip()} }}}}", text, templated=True)

    return [wrapped(item) for item in (value.data if isinstance(value.data, list) else [value])]


SAID, WORDS, FIRST_FALSE = _Said(), _Words(), _Conditions()
