"""The single values that an inventory takes. Each is parsed from its text, so quotes make no difference."""

import re
import shlex
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from hermes_ops.hermes.names import NAME_PATTERN
from hermes_ops.inventory.addresses import TAILSCALE, is_public
from hermes_ops.inventory.kinds import Scalar
from hermes_ops.model.address import is_wildcard

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_VISIBLE = r"[^\x00-\x1f\x7f-\x9f\u2028\u2029]"


def matching(wanted: str, pattern: str) -> Scalar:
    return Scalar(wanted, lambda text: text if re.fullmatch(pattern, text) else None)


def number(wanted: str, kind: type[int] | type[float], least: float, most: float) -> Scalar:
    return Scalar(wanted, lambda text: kind(text) if least <= kind(text) <= most else None)


def _bind(text: str) -> str | None:
    if text == TAILSCALE:
        return text
    if "%" in text:  # a zone means nothing to another host
        return None
    address = ip_address(text)
    return str(getattr(address, "ipv4_mapped", None) or address)


def _address(text: str) -> str | None:
    return None if is_wildcard(address := _bind(text)) else address


def _network(text: str) -> str:
    return str(ip_network(text, strict=False) if "/" in text else ip_address(text))


def _url(text: str) -> str | None:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        return None
    if re.search(r"[^!-~]|[@?#$\\]", text) or (parts.scheme == "http" and _is_public(parts.hostname)):
        return None
    return parts.geturl().rstrip("/")


def _is_public(host: str) -> bool:
    try:
        return is_public(_bind(host) or "")
    except ValueError:
        return False  # a name


def _batch(text: str) -> int | str | None:
    if re.fullmatch(r"([1-9][0-9]?|100)%", text):
        return text
    return int(text) if int(text) > 0 else None


TEXT = Scalar("text", str)
LINE = matching("one line of text", f"{_VISIBLE}+")
WORD = matching("one word that does not start with a dash", rf"(?!-)(?:(?!\s){_VISIBLE})+")
NAME = matching("up to 64 lower-case letters, digits, - and _, starting with no - or _", NAME_PATTERN)
HOME = matching("a path that starts with / or ~", f"[/~]{_VISIBLE}*")
UNIT = matching("the name of a systemd unit or a launchd label", r"[A-Za-z0-9_][A-Za-z0-9_.:@\\-]*")
ORIGIN = matching("one origin, such as https://chat.example.net", r"\*|[a-z][a-z0-9+.-]*://[\w.:\[\]-]+")
FLAG = Scalar("true or false", lambda text: _FLAGS.get(text.lower()))
PORT = number("a port from 1 to 65535", int, 1, 65535)
COUNT = number("a whole number, 0 or more", int, 0, 1e9)
PERCENTAGE = number("a number from 0 to 100", float, 0, 100)
SECONDS = number("a number of seconds, up to 86400", float, 0, 86400)
TIMEOUT = number("a number of seconds above 0, up to 86400", float, 0.001, 86400)
BATCH = Scalar('a number of hosts, or a percentage such as "25%"', _batch)
BIND = Scalar('an IP address, such as 127.0.0.1, or "tailscale"', _bind)
ADDRESS = Scalar('the one IP address at which other hosts reach this one, or "tailscale"', _address)
NETWORK = Scalar("an IP address, or a network such as 100.64.0.0/10", _network)
URL = Scalar("an http(s) URL with no credentials or query, and https for a public IP address", _url)
ARGUMENTS = Scalar(
    "arguments as a shell takes them, with their quotes closed",
    lambda text: None if "\0" in text else tuple(shlex.split(text)),
)
