"""One update from start to verdict. It needs no controller, and leaves its result for the next one."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from typing import Any

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Installation, Site
from hermes_ops.model.update import Baseline, Member, Order, Outcome, Report
from hermes_ops.onhost import backup, files, installation, progress, stored, undo
from hermes_ops.onhost.drain import Drain, clear_leftover
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.lock import locked
from hermes_ops.onhost.services import Running, Services
from hermes_ops.onhost.update import gate, survey
from hermes_ops.onhost.update.environment import TIMEOUT as TIMEOUT

_latest: list[Attempt] = []  # for `go_back`
_held: list[Drain] = []


def perform(order: Order) -> list[Report]:
    """A report for each member."""
    with ExitStack() as stack:
        _latest[:] = [Attempt(order, stack)]
        return _latest[0].carry_out()


def go_back(why: list[Check]) -> list[Report]:
    """For a fault that only its callers could see."""
    with ExitStack() as stack:
        _latest[0].lock(stack)
        return _latest[0].retreat([why] * len(_latest[0].order.members))


def acknowledge(site: Site, outcome: Outcome) -> None:
    """The controller has the result, so the way back can go. A proof that is still owed is remembered."""
    home = open_home(site)
    earlier = stored.load(home, stored.UPDATE)
    if outcome in ("failed", "inconclusive") and "baseline" in earlier:
        _store(home, owed=earlier["baseline"])
    else:
        stored.discard(home, stored.UPDATE)
    with suppress(Refused):
        survey.code_of(home, home.installation()).tidy()


def settle(site: Site, holder: str) -> list[Check]:
    """Wait for an update that is under way. One that was killed is taken back."""
    home = open_home(site)
    progress.say("waiting for an earlier update")
    with locked(home, holder, 2 * TIMEOUT) as lock:
        earlier = stored.load(home, stored.UPDATE)
        if "found" not in earlier:
            return []
        progress.say("taking back an interrupted update")
        homes = [open_home(Site(*fields)) for fields in earlier["sites"]]
        code = survey.code_of(home, Installation(*earlier["found"]), lock)
        code.way_back = earlier["way_back"]
        if earlier["converted"] or not any(map(gate.is_converted, homes)):
            code.put_back()
        for each, ran in zip(homes, earlier["running"]):
            services = Services(each, Running.from_json(ran))
            for profile in services.running.gateways:
                clear_leftover(each, profile)
            with services.drain, suppress(HostError):
                services.wait_for_turns(earlier["drain_timeout"])
            for failure in services.restart():
                raise HostError.of(failure)
        stored.discard(home, stored.UPDATE)
        return code.notes


def hold(member: Member, holder: str, drain_timeout: float) -> Baseline:
    """Before a container is replaced. The drain lasts for as long as this program does."""
    home = open_home(member.query.site)
    with locked(home, holder):
        before = gate.baseline(member)
        backup.snapshot(home)
        _held.append(Drain(home))
        try:
            _held[-1].wait_for(home.profiles(), drain_timeout)
        except HostError:
            _held.pop().release_all()
            raise
    return before


class Attempt:
    def __init__(self, order: Order, stack: ExitStack) -> None:
        self.order, self._began = order, time.monotonic()
        self._homes = [open_home(member.query.site) for member in order.members]
        descriptor = self.lock(stack)
        for home in self._homes:
            undo.settle(home)
        self._code = survey.code_of(self._homes[0], self._homes[0].installation(), descriptor)
        self._services = [Services(home, Running.now(m.query)) for home, m in zip(self._homes, order.members)]
        for services in self._services:
            stack.enter_context(services.drain)
        self._baselines: list[Baseline] = []

    def lock(self, stack: ExitStack) -> int:
        descriptors = [stack.enter_context(locked(home, self.order.holder)) for home in self._homes]
        return descriptors[0]

    def carry_out(self) -> list[Report]:
        target, code = self.order.target, self._code
        try:
            self._prepare()
        except BaseException:
            code.tidy()
            raise
        try:
            if target:
                self._move(target)
        except (HostError, OSError) as error:
            return self.retreat([[files.as_check(error)]] * len(self._homes))
        if target and str(self._homes[0].installation()) == str(code.found):
            note = Check(
                "updater", "warn", "`hermes update` found nothing to move to.", None, "nothing_to_do"
            )
            return self._conclude("current", [[note, *checks] for checks in self._restart()])
        found = self._restart()
        if any(map(gate.has_failed, found)):
            return self.retreat(found) if target else self._conclude("failed", found)
        doubtful = any(check.status == "fail" for checks in found for check in checks)
        return self._conclude("inconclusive" if doubtful else "updated", found)

    def retreat(self, why: list[list[Check]]) -> list[Report]:
        members = list(zip(self.order.members, self._baselines))
        if any(gate.converted_since(*each) for each in members):
            return self._conclude("failed", [[*checks, gate.WOULD_LOSE] for checks in why])
        progress.say(f"going back to {self._code.found}")
        self._note_start()
        try:
            for services in self._services:
                with suppress(HostError):  # a gateway that hangs must not stop the way back
                    services.wait_for_turns(min(self.order.drain_timeout, 120))
            self._code.put_back()
        except (HostError, OSError) as error:
            return self._conclude("failed", [[*checks, files.as_check(error)] for checks in why])
        again = self._restart()
        well = not any(check.status == "fail" for checks in again for check in checks)
        blamed = [[check for check in checks if check.status == "fail"] for checks in why]
        return self._conclude("rolled back" if well else "failed", [a + b for a, b in zip(blamed, again)])

    def _prepare(self) -> None:
        """Refuses before anything has changed."""
        order, code = self.order, self._code
        for services in self._services:
            services.require_control()
        if order.target:
            survey.require_ready(order.members[0].query.site, order.target)
            progress.say("fetching")
            code.fetch(order.target, order.pinned)
        self._baselines = [_baseline(member) for member in order.members]
        if order.target and any(b.converted for b in self._baselines) and not code.can_read_converted_store():
            raise Refused.of(gate.WOULD_LOSE)
        for services in self._services:
            services.wait_for_turns(order.drain_timeout)
        for home in self._homes if order.target else ():
            progress.say("taking a snapshot")
            code.notes.append(Check("snapshot", "pass", f"kept as the backup {backup.snapshot(home)}"))
        if order.target:
            code.mark_way_back()
            self._note_start()

    def _move(self, target: str) -> None:
        progress.say(f"installing {target[:12]}")
        self._code.move(target, self.order.pinned)
        now = self._homes[0].installation()
        by_updater = now and now.method == "git" and not self.order.pinned
        if not (now and (by_updater or installation.is_at(now, target))):
            detail = f"The installer ended well, but Hermes is {now or 'missing'}, and not {target}."
            raise HostError("update", detail, "See which Hermes hermes.bin names.", "wrong_version")

    def _restart(self) -> list[list[Check]]:
        found = []
        for member, before, services in zip(self.order.members, self._baselines, self._services):
            failures = services.restart()
            found.append([*failures, *([] if failures else gate.judge(member, before))])
        return found

    def _note_start(self) -> None:
        _store(
            self._homes[0],
            found=self._code.found,
            way_back=self._code.way_back,
            sites=[member.query.site for member in self.order.members],
            running=[services.running for services in self._services],
            converted=any(before.converted for before in self._baselines),
            drain_timeout=self.order.drain_timeout,
        )

    def _conclude(self, outcome: Outcome, found: list[list[Check]]) -> list[Report]:
        before, after, reports = str(self._code.found), str(self._homes[0].installation()), []
        theirs = [list(services.look_at_theirs(after != before)) for services in self._services]
        faults = [check for checks in (*found, *theirs) for check in checks if check.status == "fail"]
        if outcome in ("current", "updated") and faults:
            outcome = "failed"
        for services, baseline, own, others in zip(self._services, self._baselines, found, theirs):
            services.drain.release_all()
            checks = [*self._code.notes, *own, *others]
            if faults and not any(check.status == "fail" for check in checks):
                detail = f"Another home that runs this code did not pass: {faults[0].detail}"
                checks.append(faults[0]._replace(name="shared_code", detail=detail, profile="default"))
            reports.append(Report(outcome, before, after, round(time.monotonic() - self._began, 1), checks))
            _store(services.home, report=reports[-1], baseline=baseline)
        return reports


def _baseline(member: Member) -> Baseline:
    earlier = stored.load(open_home(member.query.site), stored.UPDATE)
    return gate.owed(member, earlier["owed"]) if "owed" in earlier else gate.baseline(member)


def _store(home: Home, **fields: Any) -> None:
    stored.save(home, stored.UPDATE, fields)
