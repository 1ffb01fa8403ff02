"""Names from the inventory, for the shell to complete."""

import re
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from hermes_ops.inventory.declared import Inventory


def patterns(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    inventory = _inventory(context)
    done = re.sub(r"[^,:&!]*$", "", typed)
    names = [*inventory.hosts, *inventory.groups] if inventory else []
    return [done + name for name in names if (done + name).startswith(typed)]


def bots(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    inventory = _inventory(context)
    hosts = inventory.hosts.values() if inventory else ()
    named = [f"{host.name}/{name}" for host in hosts for name in list(host.profiles)[1:]]
    return patterns(context, parameter, typed) + [name for name in named if name.startswith(typed)]


def profiles(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    inventory = _inventory(context)
    names = {name for host in (inventory.hosts.values() if inventory else ()) for name in host.profiles}
    return sorted(name for name in names if name.startswith(typed))


def playbooks(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from glob import escape, glob

    from hermes_ops.shipped import PLAYBOOKS

    return [
        *(path.stem for path in PLAYBOOKS.iterdir() if path.stem.startswith(typed)),
        *glob(f"{escape(typed)}*"),
    ]


def _inventory(context: click.Context) -> "Inventory | None":
    from hermes_ops.inventory.load import load
    from hermes_ops.inventory.mistakes import InventoryError
    from hermes_ops.inventory.sources import Sources

    try:
        return load(Sources(tuple(context.params.get("inventory") or ())))
    except InventoryError:
        return None
