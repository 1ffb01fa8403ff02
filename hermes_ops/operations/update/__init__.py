"""`update`: see what each host needs, then move those that do, batch by batch."""

from collections import Counter
from concurrent.futures import Future

from hermes_ops.inventory.clashes import same_machine, way_in
from hermes_ops.inventory.declared import Host, Rollout
from hermes_ops.model.change import Change
from hermes_ops.model.errors import HostError
from hermes_ops.model.result import HostResult, Results
from hermes_ops.model.update import Outcome, Report
from hermes_ops.operations import rollout
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.operations.update import carry, remote
from hermes_ops.operations.update.assess import Assessor, Need

_MOVED = ("updated", "inconclusive")


def update(
    fleet: Fleet, hosts: list[Host], dry_run: bool, to: str | None = None, given: Rollout | None = None
) -> Results:
    staging = Rollout() if dry_run else rollout.settings(hosts, given or Rollout())
    results = _FleetUpdate(fleet, hosts, Assessor(fleet, to, dry_run), staging, dry_run).results()
    ends = (result.details["update"]["from" if dry_run else "to"] for result in results.values())
    return Results("update", results, dry_run, {"versions": dict(Counter(filter(None, ends)))})


class _FleetUpdate:
    def __init__(
        self, fleet: Fleet, hosts: list[Host], assessor: Assessor, staging: Rollout, dry_run: bool
    ) -> None:
        self._fleet, self._dry_run = fleet, dry_run
        for host in hosts:
            fleet.progress.step(host.name, "checking")
        self._needs: dict[str, Need | HostError] = fleet.gather_all(hosts, assessor.assess)
        self._by_way_in: dict[object, list[Host]] = {}
        for host in fleet.inventory.hosts.values():
            self._by_way_in.setdefault(way_in(host), []).append(host)
        # By the host that leads it, all who run one code tree. They are moved once, and all restarted.
        self._trees: dict[str, list[Session]] = {}
        self._reports: dict[str, Future[Report]] = {}
        for host in hosts:
            need = self._needs[host.name]
            if isinstance(need, Need) and need.due and host.name not in self._reports:
                self._trees[host.name] = tree = self._sharing(fleet.sessions[host.name])
                self._reports |= {session.host.name: Future() for session in tree}
        self._hosts = [
            host
            for name, host in fleet.inventory.hosts.items()
            if name in self._needs or name in self._reports
        ]
        needs = {name: need for name, need in self._needs.items() if isinstance(need, Need)}
        # A release that is in doubt on one host spreads no further until it has passed there.
        order = sorted(
            (host.name for host in hosts), key=lambda name: not (name in needs and needs[name].unproven)
        )
        self._turnstile = rollout.Turnstile(order, staging)
        for name, each in needs.items():
            if each.unseen and each.unseen.outcome not in ("updated", "current"):
                self._turnstile.halt(f"{name}, whose earlier update did not pass")

    def results(self) -> dict[str, HostResult]:
        results = self._fleet.each(self._hosts, self._job)
        for result in results.values():
            row = result.details["update"]
            if result.status not in ("ok", "changed") and row["result"] in (None, "available"):
                row["result"] = result.status
        return results

    def _job(self, session: Session, tally: Tally) -> None:
        name, need = session.host.name, self._needs.get(session.host.name)
        tally.details["update"] = row = dict[str, object].fromkeys(("result", "from", "to", "seconds"))
        if name not in self._trees:
            self._turnstile.leave(name)
        if isinstance(need, Need):
            row.update({"from": need.before, "to": need.before})
            tally.checks += need.notes
        if name in self._trees:
            with self._turnstile.visit(name, tally):
                self._lead(session)
                _note(tally, row, self._reports[name].result())
        elif name in self._reports:
            _note(tally, row, self._reports[name].result())
        elif isinstance(need, Need) and need.unseen:
            _note(tally, row, need.unseen)
        elif isinstance(need, Need):
            row["result"] = need.outcome
            if need.why_not:
                raise need.why_not
        elif need:
            raise need

    def _lead(self, session: Session) -> None:
        need, tree = self._needs[session.host.name], self._trees[session.host.name]
        assert isinstance(need, Need)
        try:
            carry.require_one_pin(tree)
            if self._dry_run:
                reports = [Report("available", need.before, need.shown_target, 0, need.warnings)] * len(tree)
            else:
                self._turnstile.enter(session.host.name, session.say)
                by_url = session.host.target.kind == "http"
                reports = [remote.update(session)] if by_url else carry.out(self._fleet, tree, need)
            if reports[0].outcome == "current":
                self._turnstile.withdraw(session.host.name)
            for member, report in zip(tree, reports, strict=True):
                self._reports[member.host.name].set_result(report)
        except Exception as error:
            for member in tree:
                self._reports[member.host.name].set_exception(error)

    def _sharing(self, leader: Session) -> list[Session]:
        host = leader.host
        if host.target.kind == "http" or leader.route.engine:
            return [leader]
        near = [
            other
            for other in self._by_way_in[way_in(host)]
            if other is not host and same_machine(other, host)
        ]
        trees = self._fleet.gather(near, _tree_of)
        sharers = (other for other in near if trees.get(other.name) == _tree_of(leader))
        return [leader, *(self._fleet.sessions[other.name] for other in sharers)]


def _tree_of(session: Session) -> object:
    facts = session.observed().facts
    return facts.installation and facts.installation.code, facts.user


def _note(tally: Tally, row: dict[str, object], report: Report) -> None:
    outcome: Outcome = report.outcome
    row.update({"result": outcome, "from": report.before, "to": report.after, "seconds": report.seconds})
    tally.checks += report.checks
    if outcome in (*_MOVED, "available"):
        moves = report.before != report.after
        diff = (f"- {report.before}", f"+ {report.after}") if moves else ()
        note = None if moves else "a process was on older code, or its last update was still to be proved"
        tally.changes.append(
            Change("default", "hermes", "hermes", "update" if moves else "restart", diff, note)
        )
