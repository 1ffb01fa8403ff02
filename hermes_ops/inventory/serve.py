"""The `serve` key, and what it may not be declared with."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hermes_ops.hermes import serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory import scalars
from hermes_ops.inventory.kinds import Choice, SecretText, Section, valid
from hermes_ops.inventory.mistakes import Mistakes
from hermes_ops.model.secret import Secret

if TYPE_CHECKING:
    from hermes_ops.inventory.hosts import HostDraft


def _empty(password: str) -> str | None:
    return None if password.strip() else "is empty. Give a password, or leave the key out."


def _unsendable(token: str) -> str | None:
    return None if re.fullmatch(r"[!-~]+", token) else "must be one word of printable ASCII."


SERVE = Section(
    {
        "enabled": scalars.FLAG,
        "port": scalars.PORT,
        "bind": scalars.BIND,
        "url": scalars.URL,
        "username": scalars.matching("a name of letters, digits and . _ @ + -", r"[\w.@+-]{1,128}"),
        "password": SecretText(_empty, Secret),
        "token": SecretText(_unsendable, Secret),
        "supervisor": Choice(("auto", "systemd", "launchd", "process", "external")),
        "unit": scalars.UNIT,
    }
)


def values(host: dict[str, Any]) -> Iterable[object]:
    return host["serve"].values() if isinstance(host.get("serve"), dict) else ()


def check_login(draft: "HostDraft", read: Any, mistakes: Mistakes) -> None:
    for given, missing in (("username", "password"), ("password", "username")):
        if given in valid(read) and missing not in read:
            mistakes.add(draft.place(DEFAULT_PROFILE, "serve", given), f"needs a `{missing}` beside it.")


def owned(draft: "HostDraft") -> Iterable[tuple[tuple[str, ...], str]]:
    """The variables that `serve` sets, as `clashes` takes them."""
    declared = draft.host.serve
    if declared and declared.enabled and declared.username and declared.supervisor != "external":
        yield ("env", serve.USERNAME), "serve.username"
        yield from ((("env", name), "serve.password") for name in (serve.PASSWORD, serve.PASSWORD_HASH))
