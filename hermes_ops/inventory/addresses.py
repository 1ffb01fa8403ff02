"""Who can reach an address. Each of these also takes a name, or the word `tailscale`."""

from ipaddress import IPv4Address, IPv6Address, ip_address

TAILSCALE = "tailscale"  # stands for the address that the host's own Tailscale tells


def is_loopback(host: str) -> bool:
    address = _parsed(host)
    return address.is_loopback if address else host == "localhost"


def is_private(host: str) -> bool:
    """One specific address, which the internet cannot reach."""
    address = _parsed(host)
    return not (address.is_unspecified or address.is_global) if address else host == "localhost"


def is_public(host: str) -> bool:
    address = _parsed(host)
    return address is not None and address.is_global


def _parsed(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
