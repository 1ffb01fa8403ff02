import pkgutil

import hermes_ops.onhost
from hermes_ops.connection import bundle, wire
from hermes_ops.model.secret import Secret
from hermes_ops.onhost import progress
from tests.connection.samples import sample


def test_a_closure_has_packages_members_and_imports_inside_functions():
    assert bundle.closure(frozenset([sample.__name__])) == {
        "dotenv",
        "dotenv.parser",
        "hermes_ops",
        "hermes_ops.model",
        "hermes_ops.model.check",
        "hermes_ops.model.errors",
        "hermes_ops.model.secret",
        "hermes_ops.onhost",
        "hermes_ops.onhost.progress",
        "hermes_ops.onhost.sample",
    }


def test_a_module_is_sent_once():
    first, sent = wire.request(sample.crash, (Secret("a"),), frozenset())
    second, sent_after = wire.request(sample.crash, (Secret("a"),), sent)
    assert len(second) < 200 < len(first)
    assert sent_after == sent


def test_the_module_of_an_argument_is_sent_too():
    assert sample.__name__ not in wire.request(progress.say, ("a",), frozenset())[1]
    assert sample.__name__ in wire.request(progress.say, (sample.where(),), frozenset())[1]


def test_no_module_of_the_controller_is_ever_sent():
    modules = [
        found.name for found in pkgutil.walk_packages(hermes_ops.onhost.__path__, "hermes_ops.onhost.")
    ]
    parts = {
        name.split(".")[1] for name in bundle.closure(frozenset(modules)) if name.startswith("hermes_ops.")
    }
    assert {"onhost", "model"} <= parts <= {"onhost", "hermes", "model"}
