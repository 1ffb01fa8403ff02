"""Fabric or the OpenSSH client? Decided before connecting, from what OpenSSH says of the host."""

from typing import Literal, NamedTuple

from hermes_ops.connection.failure import failure
from hermes_ops.connection.identities import Identity
from hermes_ops.connection.known_hosts import KnownKey, known_hosts_files, known_name
from hermes_ops.connection.ssh_settings import Settings

# The keywords that may differ from OpenSSH's defaults on a plain connection.
_HONOURED = (
    "host hostname port user hostkeyalias userknownhostsfile globalknownhostsfile "
    "identityfile identitiesonly identityagent kexalgorithms ciphers macs hostkeyalgorithms"
)
_OVERRIDDEN_EITHER_WAY = (
    "batchmode connecttimeout serveraliveinterval serveralivecountmax tcpkeepalive loglevel "
    "stricthostkeychecking nohostauthenticationforlocalhost requesttty remotecommand localcommand "
    "permitlocalcommand forwardagent forwardx11 forwardx11trusted forwardx11timeout xauthlocation "
    "localforward remoteforward dynamicforward clearallforwardings exitonforwardfailure gatewayports "
    "gssapidelegatecredentials passwordauthentication kbdinteractiveauthentication numberofpasswordprompts"
)
_HARMLESS = (
    "sendenv hashknownhosts updatehostkeys visualhostkey fingerprinthash addkeystoagent usekeychain "
    "compression escapechar ipqos controlmaster controlpersist gssapiauthentication"
)
_ALLOWED = frozenset(f"{_HONOURED} {_OVERRIDDEN_EITHER_WAY} {_HARMLESS}".split())


class SetUp(NamedTuple):
    settings: Settings
    built_in: Settings
    known_keys: tuple[KnownKey, ...]
    identities: tuple[Identity, ...]


def choose(set_up: SetUp, insisted: bool) -> Literal["paramiko", "ssh"]:
    """Fabric for a plain connection, as it is the fastest from cold, and OpenSSH for anything else.

    If the inventory `insisted` on paramiko, only what it cannot do without counts, and that is refused.
    """
    needs = [f"the SSH setting {keyword}" for keyword in _unusual(set_up, insisted)]
    if not all(file.startswith("/") for file in known_hosts_files(set_up.settings)):
        needs.append("a known_hosts path that is relative or has a space")

    markers = {key.marker for key in set_up.known_keys}
    if "@cert-authority" in markers and not (insisted and "" in markers):
        needs.append("a host certificate")
    elif "" not in markers:
        needs.append(f"a host key that is not in known_hosts ({known_name(set_up.settings)})")

    special = [identity.special for identity in set_up.identities if identity.special]
    if not insisted or len(special) == len(set_up.identities):
        needs += special

    if needs and insisted:
        raise failure(
            "needs_openssh", f"ansible_connection is paramiko, which cannot honour {', '.join(needs)}"
        )
    return "ssh" if needs else "paramiko"


def _unusual(set_up: SetUp, insisted: bool) -> list[str]:
    # Sharing a control master is only a saving, which someone who asks for paramiko has turned down.
    allowed = _ALLOWED | {"controlpath"} if insisted else _ALLOWED
    changed = set_up.settings.items() - set_up.built_in.items()
    return sorted(keyword for keyword, _ in changed if keyword not in allowed)
