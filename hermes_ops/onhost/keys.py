"""Handing out a profile's API key, which happens only when a caller's copy differs."""

from __future__ import annotations

from hermes_ops.model.facts import Site
from hermes_ops.model.secret import Secret
from hermes_ops.onhost import gateway
from hermes_ops.onhost.home import open_home


def api_key(site: Site, profile: str) -> Secret:
    home = open_home(site)
    return Secret(gateway.api_key(home, profile, gateway.live(home, profile)))
