"""What the command line says of the inventory. Light, since `--help` imports it."""

from os import PathLike
from typing import NamedTuple

VARIABLE = "HERMES_OPS_INVENTORY"


class Sources(NamedTuple):
    paths: tuple[str | PathLike[str], ...] = ()  # each -i; a later one outranks an earlier
    extra: tuple[str, ...] = ()  # each -e
    vault_ids: tuple[str, ...] = ()  # for ansible-vault, where a password file is an ID too
