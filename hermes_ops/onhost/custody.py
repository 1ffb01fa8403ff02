"""Who can read a home's private files, and which logins they hold. It only reads."""

from __future__ import annotations

import os
import re
import stat
from typing import NamedTuple

from hermes_ops.hermes import layout
from hermes_ops.model.address import Address
from hermes_ops.model.digest import fingerprint
from hermes_ops.model.facts import Site
from hermes_ops.onhost import files, serve
from hermes_ops.onhost.home import open_home

_PRIVATE = (layout.ENV, layout.AUTH, layout.CONFIG, "state.db")


class Custody(NamedTuple):
    modes: dict[str, int]  # by file name
    foreign: dict[str, int]  # the owner of each that is not the home's account's
    shielded: bool  # a folder above them keeps other accounts out
    logins: list[str]  # fingerprints of the refresh tokens in auth.json, which work only once
    serves: list[Address]  # where a `hermes serve` of it listens


def survey(site: Site, salt: str) -> dict[str, Custody]:
    home, found = open_home(site), {}
    owner = os.stat(home.root).st_uid if os.path.isdir(home.root) else os.geteuid()
    servers = serve.running(home)
    for profile in home.profiles():
        paths = {name: home.path(profile, name) for name in _PRIVATE}
        statuses = {name: os.stat(path) for name, path in paths.items() if os.path.exists(path)}
        tokens = re.findall(r'"refresh_token"\s*:\s*"([^"]+)"', files.peek(paths[layout.AUTH]))
        found[profile] = Custody(
            {name: stat.S_IMODE(status.st_mode) for name, status in statuses.items()},
            {name: status.st_uid for name, status in statuses.items() if status.st_uid != owner},
            _is_shielded(home.path(profile)),
            sorted({fingerprint(salt, token) for token in tokens}),
            [address for server in servers if server.profile == profile for address in server.listeners],
        )
    return found


def _is_shielded(folder: str) -> bool:
    closed = os.path.isdir(folder) and not os.stat(folder).st_mode & 0o011
    return closed or (folder != "/" and _is_shielded(os.path.dirname(folder)))
