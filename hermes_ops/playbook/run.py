"""Running plays: batch by batch and task by task, over one connection a host."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from hermes_ops.inventory.declared import Host
from hermes_ops.inventory.kinds import Reader, valid
from hermes_ops.inventory.load import Loaded
from hermes_ops.inventory.mistakes import InventoryError, Mistakes, Place
from hermes_ops.inventory.rendering import as_value
from hermes_ops.inventory.scope import Scope, Variables
from hermes_ops.model.check import Check
from hermes_ops.model.result import HostResult, Results, as_data
from hermes_ops.operations import rollout
from hermes_ops.operations.fleet import Fleet
from hermes_ops.playbook import retire
from hermes_ops.playbook.arguments import FIRST_FALSE
from hermes_ops.playbook.load import Play, Task
from hermes_ops.playbook.verbs import VERBS, Call

Outcomes = dict[str, HostResult]
_NOT_RUN = HostResult("skipped")
_RESULT = Place("a registered result")


class Step(NamedTuple):
    play: str
    name: str
    verb: str
    hosts: Outcomes
    ignore_errors: bool


class Audience(Protocol):
    def watch(self, play: Play, task: Task, hosts: list[str], work: Callable[[], Outcomes]) -> Outcomes: ...

    def wait_for_enter(self, prompt: str) -> None: ...


def chosen(plays: list[Play], tags: set[str], skip_tags: set[str]) -> list[Play]:
    """As in Ansible, `always` runs unless it is skipped by name, and `never` only when asked for."""

    def is_chosen(own: set[str]) -> bool:
        asked = own & {*tags, "always"} or ((not tags or "all" in tags) and "never" not in own)
        return bool(asked) and not own & skip_tags

    return [
        replace(play, tasks=[t for t in play.tasks if is_chosen({*play.tags, *t.tags})]) for play in plays
    ]


class Playing:
    def __init__(
        self, fleet: Fleet, loaded: Loaded, audience: Audience, dry_run: bool, consent: bool
    ) -> None:
        self._fleet, self._loaded, self._audience = fleet, loaded, audience
        self._dry_run, self._consent = dry_run, consent
        self._steps: list[Step] = []
        self._totals: Outcomes = {}
        self._variables: dict[str, Variables] = defaultdict(dict)
        self._pending: set[str] = set()  # in a dry run, the hosts that would have changed by now
        self._out: set[str] = set()

    def run(self, plays: list[Play], limit: list[Host]) -> Results:
        self._fleet.redeclare(self._loaded.inventory)
        allowed, halted = {host.name for host in limit}, False
        for play in (play for play in plays if play.tasks):
            names = [host.name for host in play.hosts if host.name in allowed]
            names = [
                name for name in (self._retire(names) if play.retire else names) if name not in self._out
            ]
            sizes = rollout.sizes(play.serial, len(names))
            while names and not halted:
                size = next(sizes)
                halted, names = not self._batch(play, names[:size]), names[size:]
            for name in names:
                why = Check("play", "skip", f"The run halted before {play.name}.", None, "halted")
                self._add(name, HostResult("skipped", checks=(why,)))
        hosts = {name: self._totals[name] for name in self._fleet.inventory.hosts if name in self._totals}
        return Results("run", hosts, self._dry_run, {"tasks": self._steps})

    def _retire(self, names: list[str]) -> list[str]:
        """The play then covers their callers and peers too, whatever the limit."""
        roles = retire.roles(self._fleet.inventory, set(names))
        self._fleet.redeclare(retire.without(self._fleet.inventory, set(names)))
        for name, role in roles.items():
            self._variables[name] |= as_value(role, _RESULT).data
        for name in names:
            fix = "Remove it there, and from every `peers`, or the next apply connects it again."
            self._add(
                name,
                HostResult(
                    "ok", checks=(Check("retire", "warn", "It is still in the inventory.", fix, "declared"),)
                ),
            )
        return list(roles)

    def _batch(self, play: Play, names: list[str]) -> bool:
        """Whether the run goes on."""
        failed = 0
        for task in play.tasks:
            if not (active := [name for name in names if name not in self._out]):
                break
            outcomes = self._audience.watch(play, task, active, lambda: self._task(play, task, active))  # noqa: B023
            self._steps.append(Step(play.name, task.name, task.verb, outcomes, task.ignore_errors))
            for name, result in outcomes.items():
                self._record(task, name, result)
            failed = sum(name in self._out and not self._totals[name].ok for name in names)
            if rollout.halts(failed, len(names), play.max_fail_percentage):
                return False
        return True

    def _record(self, task: Task, name: str, result: HostResult) -> None:
        if task.register:
            self._variables[name][task.register] = as_value(_registered(result), _RESULT)
        if self._dry_run and result.changes:
            self._pending.add(name)
        if task.ignore_errors and result.status in ("failed", "refused"):
            excused = tuple(c._replace(status="warn") if c.status == "fail" else c for c in result.checks)
            result = result._replace(status="changed" if result.changes else "ok", checks=excused)
        is_away = any(check.reason in ("asleep", "other_machine", "halted") for check in result.checks)
        if result.status == "skipped" and is_away and "retired" in self._variables[name]:
            result = result._replace(status="failed", checks=(*result.checks, retire.LEFT_UNDONE))
        if not result.ok or (result.status == "skipped" and is_away):
            self._out.add(name)
        elif result.status == "skipped":
            result = result._replace(status="ok")
        self._add(name, result._replace(details={}))

    def _add(self, name: str, result: HostResult) -> None:
        self._totals[name] = self._totals[name].then(result) if name in self._totals else result

    def _task(self, play: Play, task: Task, names: list[str]) -> Outcomes:
        verb, outcomes = VERBS[task.verb], dict.fromkeys(names, _NOT_RUN)
        groups: dict[tuple[Any, ...], list[Host]] = defaultdict(list)
        for name in names:
            try:
                given = None if verb.checks and name in self._pending else self._arguments(play, task, name)
            except InventoryError as error:
                if name in self._pending:  # it may rest on what a command would have printed
                    continue
                outcomes[name] = HostResult(
                    "failed", checks=(Check("task", "fail", str(error), None, "bad_task"),)
                )
                continue
            if given is not None:
                groups[tuple(given.items())].append(self._fleet.inventory.hosts[name])
        if self._steps:
            self._fleet.forget()
        calls = [
            Call(self._fleet, hosts, dict(given), self._dry_run, self._consent, self._audience.wait_for_enter)
            for given, hosts in groups.items()
        ]
        with ThreadPoolExecutor(len(calls) or 1) as pool:
            for results in pool.map(verb.run, calls) if len(calls) > 1 else map(verb.run, calls):
                outcomes |= results.hosts
        return outcomes

    def _arguments(self, play: Play, task: Task, name: str) -> dict[str, Any] | None:
        """None if `when` says no."""
        member, mistakes = self._loaded.groups.hosts[name], Mistakes()
        own = [*member.own, play.variables, self._variables[name], *self._loaded.groups.extra]
        reader = Reader(Scope(replace(member, own=own), "default", self._loaded.outside), "", mistakes, {})
        untrue = task.when and reader.read(FIRST_FALSE, [task.when])
        given = None if untrue else valid(reader.read(VERBS[task.verb].arguments, [task.arguments]))
        mistakes.raise_any()
        return given


def _registered(result: HostResult) -> dict[str, Any]:
    # A command that did not run has printed nothing, so that a dry run can go on.
    printed = {"rc": 0, "stdout": "", "stderr": "", "reply": None, **as_data(result.details)}
    return {
        **printed,
        "stdout": printed["stdout"].rstrip("\n"),
        "stdout_lines": printed["stdout"].splitlines(),
        **as_data({"status": result.status, "changes": result.changes, "checks": result.checks}),
        "changed": result.status == "changed",
        "failed": not result.ok,
        "succeeded": result.ok,
        "skipped": result.status == "skipped",
    }
