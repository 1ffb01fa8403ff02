"""What an update would do on one host, and why not if nothing."""

import threading
from collections import defaultdict

from msgspec import Struct, field

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused, Skipped
from hermes_ops.model.facts import Installation
from hermes_ops.model.update import Outcome, Report, Standing
from hermes_ops.onhost.update import survey
from hermes_ops.operations import checkout
from hermes_ops.operations.commit import settled_state
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.operations.update import remote, witnesses
from hermes_ops.views import state

_BY_HAND = {
    "nix": "Update its flake input, then rebuild. Or run `nix profile upgrade hermes-agent`.",
    "docker": "Name its container in gateway.container, or pull its image and recreate it.",
}
_ONE_WAY = Check(
    "one_way",
    "warn",
    "From about 0.22.3, Hermes moves its session store to a form that older code cannot read.",
    "A host whose store has moved is not rolled back. A snapshot is taken first.",
    "one_way",
)


class Need(Struct):
    before: str
    outcome: Outcome = "available"
    target: str | None = None  # None: the code stays, or the host chooses it
    pinned: bool = False
    unproven: bool = False
    why_not: HostError | None = None
    unseen: Report | None = None
    notes: list[Check] = field(default_factory=list)
    warnings: list[Check] = field(default_factory=list)  # for the plan only
    callers: list[Check] = field(default_factory=list)  # what they saw of it beforehand

    @property
    def due(self) -> bool:
        return self.outcome == "available"

    @property
    def shown_target(self) -> str:
        return (
            self.before
            if self.target is None
            else self.target[:10]
            if len(self.target) == 40
            else self.target
        )


class Assessor:
    def __init__(self, fleet: Fleet, to: str | None, dry_run: bool) -> None:
        self._fleet, self._to, self._dry_run = fleet, to, dry_run
        self._latest: dict[str, str] = {}
        self._asking: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def assess(self, session: Session) -> Need:
        host = session.host
        wanted = self._to or (host.install.version if host.install else None)
        pin = None if wanted == "latest" else wanted
        if host.install and host.install.method in ("cloud", "desktop"):
            return _managed("", host.install.method)
        if host.target.kind == "http":
            before, outcome, why_not = remote.assess(session, pin)
            return Need(before, outcome, "latest", why_not=why_not)
        earlier = Tally()
        settled_state(session, earlier, self._dry_run)
        standing, notes = self._settled(session, pin)
        found = session.observed().facts.installation
        if found is None:
            raise Refused("hermes", "Hermes is missing.", "Declare `install`, and apply.", "missing")
        need = self._need(session, found, standing, wanted, pin)
        need.unproven = standing.unproven
        need.notes += earlier.checks + notes
        if standing.unseen:
            self._pick_up(session, need, standing.unseen)
        if need.due and not self._dry_run:
            need.callers = witnesses.look(self._fleet, host)
        return need

    def _settled(self, session: Session, pin: str | None) -> tuple[Standing, list[Check]]:
        standing = session.call(survey.standing, session.site, pin)
        if not standing.unfinished:
            return standing, []
        if self._dry_run:
            detail = "An update is under way here, or was interrupted."
            return standing, [
                Check("update", "warn", detail, "The next update settles it first.", "interrupted")
            ]
        from hermes_ops.onhost.update import attempt

        notes = session.call(attempt.settle, session.site, checkout.operator(), timeout=3 * attempt.TIMEOUT)
        session.look_again()
        return session.call(survey.standing, session.site, pin), notes

    def _pick_up(self, session: Session, need: Need, unseen: Report) -> None:
        """Its result counts as this run's, so that a bad release is not simply tried again."""
        if not (need.due and unseen.outcome == "updated"):
            note = Check("update", "warn", "This is the result of an earlier run.", None, "picked_up")
            need.unseen, need.outcome = unseen._replace(checks=[note, *unseen.checks]), unseen.outcome
        if not self._dry_run:
            from hermes_ops.onhost.update.attempt import acknowledge

            session.call(acknowledge, session.site, unseen.outcome)

    def _need(
        self, session: Session, found: Installation, standing: Standing, wanted: str | None, pin: str | None
    ) -> Need:
        declared, before, facts = session.host.install, str(found), session.observed().facts
        method = (declared and declared.method) or found.method
        if method == "desktop":
            return _managed(before, method)
        if facts.engine:
            return _of_container(session, before, pin, standing)
        if method != found.method or method not in ("git", "pip"):
            detail = f"This is a {found.method} install" + (
                f", declared as {method}." if method != found.method else "."
            )
            fix = _BY_HAND.get(method, "Run `hermes update` there, or correct install.method.")
            return Need(before, "refused", why_not=Refused("update", detail, fix, "not_updatable"))
        need = Need(
            before, "pinned" if pin or (standing.detached and not wanted) else "current", pinned=bool(pin)
        )
        if pin:
            need.target = None if standing.at_wanted else pin
        elif need.outcome == "current":
            need.target = self._newer(session, found, standing)
        else:
            detail = "The checkout is detached, which is taken for a pin."
            need.notes.append(
                Check("version", "warn", detail, "Declare install.version, or use --to latest.", "detached")
            )
        if need.target:
            need.outcome, need.warnings = "available", [_ONE_WAY] * (method == "git")
            try:
                session.call(survey.require_ready, session.site, need.target)
            except Refused as refusal:
                need.outcome, need.why_not = "refused", refusal
        elif standing.unproven or standing.stale_serve or any(state.stale_gateways(facts)):
            need.outcome = "available"
        return need

    def _newer(self, session: Session, found: Installation, standing: Standing) -> str | None:
        """One host asks for all that share its source, so that they end on one version."""
        with self._asking[standing.source]:
            if standing.source not in self._latest:
                self._latest[standing.source] = session.call(survey.latest, session.site, timeout=300)
        latest = self._latest[standing.source]
        if latest.startswith("-"):
            raise HostError("update", "The latest version has no usable name.", "Pin one.", "no_latest")
        same = latest in (found.version, found.commit) and not standing.detached
        return latest if not same and session.call(survey.lacks, session.site, latest) else None


def _managed(before: str, method: str) -> Need:
    by = "Hermes Cloud" if method == "cloud" else "Desktop"
    return Need(before, "managed", why_not=Skipped("update", f"{by} updates it.", None, "managed"))


def _of_container(session: Session, before: str, pin: str | None, standing: Standing) -> Need:
    from hermes_ops.onhost import compose

    container = session.route.container
    assert container is not None
    if pin and standing.at_wanted:
        return Need(before, "pinned")
    try:
        # Only a pull would tell what an image holds, and then its name would already have moved.
        if pin:
            fix = "Write that version's tag in its Compose file, and run `hermes-ops update --to latest`."
            raise Refused(
                "update", f"A container's version is its image's, and this is not {pin}.", fix, "off_pin"
            )
        session.route.call_outside(compose.require_updatable, container)
    except Refused as refusal:
        return Need(before, "refused", why_not=refusal)
    return Need(before, target=f"the latest {container.image_name}", warnings=[_ONE_WAY])
