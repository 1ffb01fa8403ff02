"""Connect from the lab's laptop, and tell the test what came of it."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

from hermes_ops.connection.channel import connect
from hermes_ops.connection.target import Target
from hermes_ops.model.errors import HostError
from tests.connection.samples import sample

CHECKOUT = Path(__file__).parents[2]


def on_laptop(lab, code, env=None):
    """Run code with this module's names in reach. Nothing may reach the terminal but what it prints."""
    run = lab.laptop.python(f"from tests.connection.visit import *\n{code}", env=env, cwd=CHECKOUT)
    assert run.stderr == ""
    return run.json


def visit(lab, host="vps", env=None, **target):
    return SimpleNamespace(**on_laptop(lab, f"show(outcome(Target({host!r}, **{target!r})))", env))


def outcome(target: Target, then=None):
    """Where the program ran and through which client, or else the failed check."""
    try:
        channel = connect(target)
        place = channel.call(sample.where, timeout=20)
        more = then(channel) if then else None
        channel.close()
    except HostError as error:
        return {**error.check._asdict(), "status": error.status, "client": None}
    client = {"SessionPipes": "paramiko", "ClientPipes": "ssh"}[type(channel._pipes).__name__]
    return {
        **place._asdict(),
        "client": client,
        "reason": None,
        "more": more,
        "fabric": "fabric" in sys.modules,
    }


def show(value):
    print(json.dumps(value))
