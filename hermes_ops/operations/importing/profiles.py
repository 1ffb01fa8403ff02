"""One live host, as the declarations that already hold for it."""

import re
import shlex
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, field

from hermes_ops.hermes import api, cron, layout, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import is_private
from hermes_ops.inventory.declared import Host
from hermes_ops.model.address import Address, is_wildcard
from hermes_ops.model.facts import Site
from hermes_ops.onhost.discover import Discovery, discover
from hermes_ops.operations.importing.document import Theirs
from hermes_ops.operations.session import Session
from hermes_ops.resources import gateway, listener, masking, peers, soul
from hermes_ops.resources.bot_mode import MARKER
from hermes_ops.resources.observed import ABSENT, Observed, dig

Tree = dict[str, Any]
_SETTINGS = (
    ("model",),  # where it is only a name
    *(("model", key) for key in ("default", "provider", "base_url")),
    *(("approvals", key) for key in ("mode", "cron_mode")),
    *(("terminal", key) for key in ("backend", "cwd")),
    ("timezone",),
)
_SECRET_VARIABLE = re.compile(
    r"(?!API_SERVER_|HERMES_PEER_|HERMES_DASHBOARD_)\w*(?:KEY|TOKEN|SECRET|PASSWORD)"
)


class Reading(Struct):
    observed: Observed
    found: Discovery
    secret_texts: set[str]
    declared: Tree = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    listeners: dict[str, Address] = field(default_factory=dict)  # by profile

    def of(self, profile: str) -> Tree:
        tree: Tree = self.declared if profile == DEFAULT_PROFILE else self.declared["profiles"][profile]
        return tree

    def text(self, text: object, what: str) -> Theirs | None:
        if not (isinstance(text, str) and text.strip()):
            return None
        if text in self.secret_texts or masking.is_credential((), text):
            self.notes.append(f"Left out: {what}, which seems to hold a secret.")
            return None
        return Theirs(text)


def connection(host: Host) -> Tree:
    target = host.target
    own = {
        "home": host.home if host.home != Site().home else None,
        "bin": host.bin,
        "user": target.become,
        "address": host.address,
        "sleeps": host.sleeps,
        "machine": host.machine,
        "serve": host.serve and {"url": host.serve.url},
        "install": host.install and {"method": host.install.method},
    }
    variables = {
        "ansible_connection": target.kind,
        "ansible_host": target.host if target.host != host.name else None,
        "ansible_user": target.user,
        "ansible_port": target.port,
        "ansible_ssh_private_key_file": target.key_file,
        "ansible_ssh_common_args": shlex.join(target.ssh_args),
        "ansible_python_interpreter": target.python,
        "hermes": _stated(own),
    }
    return _stated(variables)


def read(session: Session) -> Reading:
    observed = session.observed()
    facts = observed.facts
    names = [name for name, found in facts.profiles.items() if found.exists]
    running = {name: facts.profiles[name].gateway for name in names if facts.profiles[name].gateway.process}
    ours = {
        name: g.supervision
        for name, g in running.items()
        if g.supervision.kind != "external" and not g.conflict
    }
    hostnames = {hostname_in(url) for name in names for url in peers.stored(observed, name).values()}
    texts = list({text for name in names for text in _texts(observed, name) if isinstance(text, str)})
    found = session.call(discover, session.site, ours, sorted(filter(None, hostnames)), texts)
    reading = Reading(
        observed, found, {text for text, secret in zip(texts, found.secret, strict=False) if secret}
    )
    is_local = session.host.target.kind == "local"
    reading.declared = _stated({"machine": is_local and facts.hostname, "fleet": facts.record.fleet})
    reading.declared |= _profile(reading, DEFAULT_PROFILE) | _stated({"serve": _serve(reading)})
    reading.declared |= _stated(
        {"profiles": {name: _profile(reading, name) for name in names if name != DEFAULT_PROFILE}}
    )
    if facts.engine:
        reading.declared.setdefault("gateway", {})["container"] = facts.engine.container.name
    return reading


def _texts(observed: Observed, name: str) -> Iterator[object]:
    meta, config = observed.yaml(name, layout.META), observed.yaml(name)
    yield from (observed.text(name, layout.SOUL), meta.get("description"), dig(meta, (*MARKER, "title")))
    yield from (job.prompt for job in observed.facts.belongings[name].jobs)
    yield from (dig(config, path) for path in _SETTINGS)
    yield from (dig(config, ("bot_peers", peer, "note")) for peer in peers.stored(observed, name))


def _profile(reading: Reading, name: str) -> Tree:
    observed = reading.observed
    meta, own_soul = observed.yaml(name, layout.META), observed.text(name, layout.SOUL) or ""
    variables, empty = observed.facts.profiles[name].env.fingerprints, observed.fingerprint("")
    marker = dig(meta, MARKER)
    title = reading.text(dig(marker, ("title",)), f"the title of {name}")
    return _stated(
        {
            "description": not meta.get("description_auto")
            and reading.text(meta.get("description"), f"the description of {name}"),
            "bot": isinstance(marker, dict)
            and (_stated({"title": title, "hidden": marker.get("hidden") is True}) or True),
            "config": _config(reading, name),
            "env": {
                v: {"required": True}
                for v, mark in variables.items()
                if _SECRET_VARIABLE.fullmatch(v) and mark != empty
            },
            "gateway": _gateway(reading, name),
            **_api_server(reading, name),
            "routines": dict(_routines(reading, name)),
            "soul": not soul.is_stock(own_soul.strip()) and reading.text(own_soul, f"the SOUL.md of {name}"),
        }
    )


def _config(reading: Reading, name: str) -> Tree:
    tree: Tree = {}
    for path in _SETTINGS:
        value = dig(reading.observed.yaml(name), path)
        if value is ABSENT or not isinstance(value, str | bool) or value == "":
            continue
        if value not in reading.secret_texts and not masking.is_secret(path, value):
            (tree.setdefault(path[0], {}) if len(path) > 1 else tree)[path[-1]] = value
    return tree


def _gateway(reading: Reading, name: str) -> Tree:
    supervision, process, _ = reading.observed.facts.profiles[name].gateway
    if process is None:
        return {}
    ours = name in reading.found.controllable and supervision.enabled
    kind = "external" if not ours else "process" if supervision.kind == "process" else None
    multiplex = name == DEFAULT_PROFILE and len(process.served_profiles) > 1
    return _stated({"state": "running", "supervisor": kind, "multiplex": multiplex})


def _api_server(reading: Reading, name: str) -> Tree:
    observed, server = reading.observed, gateway.serving(reading.observed, name)
    process, now = observed.facts.profiles[server].gateway.process, listener.effective(observed, server)
    if not (process and now.opens and now.address in process.listeners) or process.api_status == 401:
        return {}
    if server != name:
        has_own = observed.can("profile_keys") and listener.effective(observed, name).opens
        reading.listeners |= {name: now.address} if has_own else {}
        return {"api_server": {"enabled": True}} if has_own else {}
    reading.listeners[name] = now.address
    host, port = now.address
    guard = "wildcard_bind" if is_wildcard(host) else None if is_private(host) else "public_bind"
    declared = {
        "enabled": True,
        "bind": host,
        "port": port != api.DEFAULT_PORT and port,
        "firewall": "external",
    }
    return _stated({"api_server": _stated(declared), "allow": guard and [guard]})


def _routines(reading: Reading, name: str) -> Iterator[tuple[str, Tree]]:
    prefix = cron.job_name(name, "")
    for job in (job for job in reading.observed.facts.belongings[name].jobs if job.name.startswith(prefix)):
        if job.script:
            reading.notes.append(f"Left out: {job.name}. Copy its script {job.script} here to declare it.")
        elif prompt := reading.text(job.prompt, job.name):
            routine = _stated(
                {
                    "schedule": job.schedule,
                    "prompt": prompt,
                    "deliver": job.deliver != "local" and job.deliver,
                }
            )
            yield job.name.removeprefix(prefix), routine | ({} if job.enabled else {"enabled": False})


def _serve(reading: Reading) -> Tree:
    server = reading.found.server
    if server is None or not server.listeners:
        return {}
    supervision = server.supervision
    ours = supervision.kind in ("systemd", "launchd") and supervision.enabled and not supervision.system
    declared = {
        "enabled": True,
        "bind": server.listeners[0].host,
        "port": server.port != serve.DEFAULT_PORT and server.port,
    }
    return _stated({**declared, "supervisor": not ours and "external"})


def hostname_in(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _stated(tree: Tree) -> Tree:
    return {key: value for key, value in tree.items() if value}
