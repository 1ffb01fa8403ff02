"""`-e NAME=value ...`, whose values are text, as in Ansible."""

import re

import yaml

from hermes_ops.inventory import nodes
from hermes_ops.inventory.mistakes import Place, Unusable

LABEL = "--extra-vars"
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\{\{.*?\}\}|\{%.*?%\}|\S)+""", re.DOTALL)


def pairs(text: str) -> yaml.Node:
    found = {}
    for word in _WORD.findall(text):
        name, equals, value = word.partition("=")
        if not equals or not name:
            message = "expected NAME=value, a YAML or JSON mapping, or @FILE. Quote a value that has spaces."
            raise Unusable(Place(LABEL), message)
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        found[name] = value[1:-1] if quoted else value
    return nodes.mapping(
        ((nodes.scalar(name, 1), nodes.scalar(value, 1)) for name, value in found.items()), 1
    )
