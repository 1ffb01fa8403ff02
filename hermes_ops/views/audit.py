"""Unsafe settings in one profile, whether or not the inventory declares them."""

from collections.abc import Iterator, Mapping

from hermes_ops.hermes import api, layout, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import is_private
from hermes_ops.inventory.declared import Host
from hermes_ops.model.address import is_wildcard
from hermes_ops.model.check import Check, Severity
from hermes_ops.model.record import KeyPath
from hermes_ops.onhost.custody import Custody
from hermes_ops.resources import approvals, listener, masking
from hermes_ops.resources.observed import ABSENT, Observed, dig

Finding = tuple[str, Severity, str, str]  # name, severity, detail, fix


def as_check(profile: str, finding: Finding) -> Check:
    name, severity, detail, fix = finding
    return Check(
        name, "fail" if severity == "high" else "warn", detail, fix, name, profile, severity=severity
    )


def findings(host: Host, profile: str, observed: Observed, custody: Custody) -> Iterator[Finding]:
    yield from _files(profile, observed, custody)
    yield from _listener(profile, observed)
    yield from _serve(profile, observed, custody)
    for bypass in approvals.bypasses(observed, profile):
        yield "bypassed_approvals", "low" if bypass.only else "high", f"{bypass}.", bypass.fix
    if jobs := [job for job in observed.facts.belongings[profile].jobs if job.enabled and host.sleeps]:
        detail = f"This host sleeps, and has {len(jobs)} cron jobs, such as {jobs[0].name or jobs[0].id}."
        yield "sleeping_routines", "low", detail, "Move those that matter to a host that stays up."


def _listener(profile: str, observed: Observed) -> Iterator[Finding]:
    now, facts = listener.effective(observed, profile), observed.facts
    process = facts.profiles[profile].gateway.process
    binds = {now.address} if now.opens else set()
    binds |= {held for held in (process.listeners if process else ()) if held.port == now.address.port}
    if facts.engine and not facts.engine.container.host_network:
        ports = facts.engine.container.published
        binds = {held._replace(host=each.host) for held in binds for each in ports if each.port == held.port}
    for bind in sorted(binds):
        if not is_private(bind.host) and bind.host not in dict(facts.overlays):
            name = "wildcard_bind" if is_wildcard(bind.host) else "public_bind"
            yield (
                name,
                "high",
                f"The API server binds {bind}.",
                "Declare api_server with a private bind, or closed.",
            )
    if now.key and now.key.fault:
        detail = f"{api.KEY} in {now.key.source} {now.key.fault}."
        yield "weak_key", "high", detail, "Declare api_server and apply, which replaces or removes it."
    if now.key and "*" in now.cors_origins:
        yield "open_cors", "high", "CORS is open to every origin.", "Declare api_server.cors_origins."


def _serve(profile: str, observed: Observed, custody: Custody) -> Iterator[Finding]:
    facts = observed.facts
    declared = facts.serve.listeners if facts.serve and profile == DEFAULT_PROFILE else []
    in_config = dig(observed.yaml(profile), ("dashboard", "oauth")) not in (ABSENT, None, {})
    has_oauth = in_config or serve.OAUTH.keys() & facts.profiles[profile].env.fingerprints
    for bind in sorted({*declared, *custody.serves}):
        if not is_private(bind.host) and not (facts.engine and not facts.engine.container.host_network):
            detail = f"`hermes serve` binds {bind}, behind {'OAuth' if has_oauth else 'only a password'}."
            yield "serve_exposed", "low" if has_oauth else "high", detail, "Bind it to a private address."


def _files(profile: str, observed: Observed, custody: Custody) -> Iterator[Finding]:
    folder = observed.facts.profiles[profile].path
    for name, uid in custody.foreign.items():
        detail = f"{folder}/{name} belongs to uid {uid}, and not to the home's owner."
        yield "wrong_owner", "high", detail, f"As root, run `chown {observed.facts.user}: {folder}/{name}`."
    secrets = [".".join(map(str, path)) for path in secret_keys(observed.yaml(profile), ())]
    for name, mode in custody.modes.items():
        holds_keys = name in (layout.ENV, layout.AUTH) or (name == layout.CONFIG and secrets)
        if (holds_keys and mode & 0o066) or (mode & 0o002 and not custody.shielded):
            severity: Severity = "low" if custody.shielded else "high"
            yield (
                "loose_mode",
                severity,
                f"{folder}/{name} has mode {mode:o}.",
                f"Run `chmod 600 {folder}/{name}`.",
            )
    if secrets:
        detail = f"config.yaml holds secrets, under {', '.join(secrets)}."
        yield "secret_in_config", "medium", detail, "Move them to .env, and refer to them by name."


def secret_keys(tree: object, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(tree, Mapping | list):
        for key in tree if isinstance(tree, Mapping) else range(len(tree)):
            yield from secret_keys(tree[key], (*path, key))
    elif masking.is_credential(path, tree):
        yield path


def working_folder(profile: str, observed: Observed) -> str | None:
    cwd = dig(observed.yaml(profile), ("terminal", "cwd"))
    if not (isinstance(cwd, str) and cwd.startswith(("/", "~"))):
        return None
    return (observed.facts.own_folder + cwd[1:] if cwd[0] == "~" else cwd).rstrip("/")
