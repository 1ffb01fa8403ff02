"""The stand-in for `typing` that modules get on a host."""

import json
import typing

import pytest

from hermes_ops.onhost import lean_typing


@pytest.mark.parametrize("module", [typing, lean_typing])
def test_its_named_tuple_behaves_as_the_real_one(module):
    class Port(module.NamedTuple):
        host: str
        number: module.Optional[int] = 22

        @property
        def text(self):
            return f"{self.host}:{self.number}"

    port = Port("a")

    assert port == Port(number=22, host="a") == ("a", 22)
    assert (port.text, port._replace(number=2).text) == ("a:22", "a:2")
    assert (port._fields, port._asdict()) == (("host", "number"), {"host": "a", "number": 22})
    assert (json.dumps(port), hash(port)) == ('["a", 22]', hash(("a", 22)))
    with pytest.raises(AttributeError):
        port.host = "b"


def test_a_name_that_it_lacks_is_the_real_one():
    assert lean_typing.cast is typing.cast
