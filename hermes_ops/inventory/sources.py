"""What the command line says of the inventory. Light, since `--help` imports it."""

from pathlib import Path
from typing import NamedTuple

VARIABLE = "HERMES_OPS_INVENTORY"


class Sources(NamedTuple):
    paths: tuple[str | Path, ...] = ()  # each -i; a later one outranks an earlier
    extra: tuple[str, ...] = ()  # each -e
    vault_ids: tuple[str, ...] = ()  # for ansible-vault, where a password file is an ID too
