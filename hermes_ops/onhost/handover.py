"""A transaction in two halves, around a restart of the container that this program is in.

The journal spans both, so a run that is cut off between them is undone by the next.
"""

from __future__ import annotations

from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Facts, Query, Supervision
from hermes_ops.model.transaction import GatewayStep, Transaction
from hermes_ops.onhost import drain, facts, gateway, journal, processes, record, restart, transaction
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.lock import locked
from hermes_ops.onhost.supervisors import choose, docker
from hermes_ops.onhost.transaction import Outcome


def begin(request: Transaction) -> Outcome | None:
    """Drain and write. None if the engine's turn has come."""
    try:
        return transaction.commit(request)
    except docker.Handover:
        home = open_home(request.query.site)
        if entry := journal.load(home):
            journal.save(home, entry._replace(gateways=[]))  # settling it cannot restart them from in here
        return None


def finish(request: Transaction) -> Facts:
    """Prove each step, in the restarted container or in the stopped one's stand-in."""
    home = open_home(request.query.site)
    with locked(home, request.stamp.by):
        document, entry = record.load(home), journal.load(home)
        if entry is None or record.stamp(document) != request.record_stamp:
            raise Refused("lock", "Another run took over during the restart.", "Apply again.", "locked")
        for step in request.edits.gateways:
            if step.action not in ("stop", "owe"):
                _bring_up(home, step)
        record.save(home, record.after(home, document, request, {}))
        journal.close(home)
    return facts.observe(request.query)


def come_back(query: Query, profiles: list[str]) -> Facts:
    """See these gateways run, in a container that has just started."""
    home = open_home(query.site)
    for profile in profiles:
        _bring_up(home, GatewayStep(profile, "start", docker.CONTAINER, []))
    return facts.observe(query)


def _bring_up(home: Home, step: GatewayStep) -> None:
    profile = step.profile
    drain.clear_leftover(home, profile)
    if not processes.wait_until(
        lambda: docker.has_s6() or gateway.live(home, "default"), restart.START_TIMEOUT
    ):
        detail = f"The container runs, but its gateway did not start in {restart.START_TIMEOUT} s."
        raise HostError("gateway", detail, "Read its `docker logs`.", "start_timeout", profile)
    found = docker.identify(home.path(profile), profile, gateway.live(home, profile)) or Supervision(
        "process"
    )
    supervisor = choose.control(home, profile, found)
    if isinstance(supervisor, docker.S6):
        supervisor.start()
    elif found.kind == "process":
        supervisor.restart()
    restart.prove_listeners(step, supervisor, restart.await_new_process(supervisor, None))
