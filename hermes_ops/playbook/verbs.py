"""What a task can be: its arguments, and the operation that carries it out, imported only if it runs."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory import scalars
from hermes_ops.inventory.declared import Bot, Host, Rollout
from hermes_ops.inventory.kinds import Choice, Kind, ListOf, Section
from hermes_ops.model.check import Check
from hermes_ops.model.result import HostResult, Results
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.playbook.arguments import FIRST_FALSE, SAID, WORDS
from hermes_ops.resources.parts import Part


class Call(NamedTuple):
    fleet: Fleet
    hosts: list[Host]
    given: dict[str, Any]
    dry_run: bool
    consent: bool  # to go ahead where a command would ask
    wait_for_enter: Callable[[str], None]

    @property
    def rollout(self) -> Rollout:
        return Rollout(**{key: value for key, value in self.given.items() if key in _ROLLOUT})

    def for_all(self, check: Check) -> Results:
        result = HostResult("failed" if check.status == "fail" else "ok", checks=(check,))
        return Results(check.name, {host.name: result for host in self.hosts})


class Verb(NamedTuple):
    run: Callable[[Call], Results]
    arguments: Section
    short: str | None = None  # the argument that a bare value stands for
    changes: bool = True
    checks: bool = False  # it judges what earlier tasks did, so a dry run of those leaves nothing to judge


def _apply(call: Call) -> Results:
    from hermes_ops.operations import apply

    skipped = frozenset(call.given.get("skip", ()))
    if call.dry_run:
        return apply.plan(call.fleet, call.hosts, skipped)
    return apply.apply(call.fleet, call.hosts, call.rollout, skipped)


def _preflight(call: Call) -> Results:
    """As a gate before `apply`, it lets pass what that mends."""
    from hermes_ops.operations import preflight
    from hermes_ops.resources.preflight import MENDED_BY_APPLY

    results, hosts = preflight.preflight(call.fleet, call.hosts, **call.given), {}
    for name, result in results.hosts.items():
        checks = [c._replace(status="warn") if c.reason in MENDED_BY_APPLY else c for c in result.checks]
        hosts[name] = Tally(checks=checks).result(None) if result.status == "failed" else result
    return results._replace(hosts=hosts)


def _as_changes(results: Results) -> Results:
    """As in Ansible, a command that ran counts as a change."""
    ran = {name: r._replace(status="changed") for name, r in results.hosts.items() if r.status == "ok"}
    return results._replace(hosts=results.hosts | ran)


def _probe(call: Call) -> Results:
    from hermes_ops.operations import probe

    skipped = frozenset(call.given.pop("skip", ()))
    depth = probe.FREE if call.dry_run else probe.Depth(**call.given)
    turns = probe.turns_needed(call.fleet, call.hosts, depth)
    if turns > probe.TURNS_UNASKED and not call.consent:
        fix = "Pass --yes, or give the task `dm: false`."
        return call.for_all(
            Check("dm", "fail", f"This would spend up to {turns} model turns.", fix, "too_many")
        )
    return probe.probe(call.fleet, call.hosts, depth, skipped)


def _dm(call: Call) -> Results:
    from hermes_ops.operations import dm

    host, _, named = call.given.get("from", "").partition("/")
    sender = Bot(host, named or DEFAULT_PROFILE) if host else None
    targets = [Bot(each.name, call.given.get("profile", DEFAULT_PROFILE)) for each in call.hosts]
    known = call.fleet.inventory.hosts
    for bot in filter(None, [sender, *targets]):
        if bot.host not in known or bot.profile not in known[bot.host].profiles:
            return call.for_all(
                Check("dm", "fail", f"The inventory has no {bot}.", "Correct the task.", "missing")
            )
    return dm.dm(
        call.fleet, targets, sender, call.given["message"], call.given.get("retry", False), call.dry_run
    )


def _hermes(call: Call) -> Results:
    from hermes_ops.operations import execute

    profile, timeout = call.given.get("profile", DEFAULT_PROFILE), call.given.get("timeout", execute.TIMEOUT)
    return _as_changes(
        execute.hermes(call.fleet, call.hosts, profile, [*call.given["args"]], call.dry_run, timeout)
    )


def _command(call: Call) -> Results:
    from hermes_ops.operations import execute

    timeout = call.given.get("timeout", execute.TIMEOUT)
    return _as_changes(execute.program(call.fleet, call.hosts, [*call.given["cmd"]], call.dry_run, timeout))


def _status(call: Call) -> Results:
    from hermes_ops.operations.status import status

    return status(call.fleet, call.hosts)


def _audit(call: Call) -> Results:
    from hermes_ops.operations.audit import audit

    return audit(call.fleet, call.hosts)


def _update(call: Call) -> Results:
    from hermes_ops.operations.update import update

    return update(call.fleet, call.hosts, call.dry_run, call.given.get("to"), call.rollout)


def _rotate(call: Call) -> Results:
    from hermes_ops.operations.rotate import rotate

    return rotate(call.fleet, call.hosts, call.dry_run, call.consent)


def _backup(call: Call) -> Results:
    from hermes_ops.operations.backup import backup

    return backup(call.fleet, call.hosts, call.dry_run, **call.given)


def _restart(call: Call) -> Results:
    from hermes_ops.operations.restart import restart

    return restart(call.fleet, call.hosts, call.dry_run, call.given.get("profile"), call.rollout)


def _assert(call: Call) -> Results:
    if untrue := call.given.get("that"):
        detail = call.given.get("fail_msg") or call.given.get("msg") or f"Not true: {untrue}"
        return call.for_all(Check("assert", "fail", detail, None, "assertion"))
    return call.for_all(Check("assert", "pass", call.given.get("success_msg", "true")))


def _pause(call: Call) -> Results:
    seconds = call.given.get("seconds", 0) + 60 * call.given.get("minutes", 0)
    if call.dry_run:
        return call.for_all(Check("pause", "skip", "not in a dry run"))
    if seconds:
        time.sleep(seconds)
    else:
        call.wait_for_enter(call.given.get("prompt", "Press Enter to go on."))
    return call.for_all(Check("pause", "pass", "over"))


def _keys(required: str | None = None, **kinds: Kind) -> Section:
    return Section(kinds, {required: f"`{required}: ...`"} if required else {})


_FLAG, _PARTS = scalars.FLAG, ListOf(Choice(get_args(Part)))
_ROLLOUT = {
    "canary": scalars.COUNT,
    "serial": ListOf(scalars.BATCH),
    "max_fail_percentage": scalars.PERCENTAGE,
}
VERBS = {
    "apply": Verb(_apply, Section({"skip": _PARTS, **_ROLLOUT})),
    "preflight": Verb(_preflight, _keys(doctor=_FLAG), changes=False),
    "probe": Verb(
        _probe, _keys(dm=_FLAG, bot_chat=_FLAG, identity=_FLAG, skip=_PARTS), changes=False, checks=True
    ),
    "status": Verb(_status, _keys(), changes=False, checks=True),
    "audit": Verb(_audit, _keys(), changes=False, checks=True),
    "dm": Verb(
        _dm,
        Section(
            {"message": SAID, "profile": scalars.NAME, "from": scalars.WORD, "retry": _FLAG},
            {"message": "`message: TEXT`"},
        ),
        short="message",
    ),
    "update": Verb(_update, Section({"to": scalars.WORD, **_ROLLOUT})),
    "rotate": Verb(_rotate, _keys()),
    "backup": Verb(_backup, _keys(keep=scalars.number("a whole number, 1 or more", int, 1, 1e6))),
    "restart": Verb(_restart, Section({"profile": scalars.NAME, **_ROLLOUT})),
    "hermes": Verb(
        _hermes, _keys("args", args=WORDS, profile=scalars.NAME, timeout=scalars.TIMEOUT), short="args"
    ),
    "command": Verb(_command, _keys("cmd", cmd=WORDS, timeout=scalars.TIMEOUT), short="cmd"),
    "assert": Verb(
        _assert,
        _keys(that=FIRST_FALSE, fail_msg=SAID, msg=SAID, success_msg=SAID),
        "that",
        changes=False,
        checks=True,
    ),
    "pause": Verb(
        _pause, _keys(seconds=scalars.SECONDS, minutes=scalars.SECONDS, prompt=SAID), changes=False
    ),
}
