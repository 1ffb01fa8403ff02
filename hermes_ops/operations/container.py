"""Restarting a gateway that is its container's own command. Only the engine can, from outside."""

from hermes_ops.connection.route import is_on_volume
from hermes_ops.model.container import Container
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.transaction import GatewayStep, Transaction
from hermes_ops.onhost import docker, handover, transaction
from hermes_ops.onhost.supervisors.docker import CONTAINER
from hermes_ops.onhost.transaction import Outcome
from hermes_ops.operations.session import Session

_SECONDS_PER_GATEWAY = 300


def commit(session: Session, request: Transaction, timeout: float) -> Outcome:
    container = session.route.container
    assert container is not None
    if container.removes_itself:
        detail = f"{container.name} was run with --rm, so a gateway that failed to start would delete it."
        raise Refused("docker", detail, "Recreate it without --rm.", "removes_itself")
    steps = _with_bystanders(session, request.edits.gateways)
    request = request._replace(edits=request.edits._replace(gateways=steps))
    if outcome := session.call(handover.begin, request, timeout=timeout):
        return outcome
    stopping = all(step.action == "stop" for step in steps)
    try:
        session.say(f"{'stopping' if stopping else 'restarting'} the container {container.name}")
        session.route.call_outside(docker.stop if stopping else docker.restart, container)
        if not stopping:
            _enter(session)
        session.route.look_again()
        return Outcome(True, session.call(handover.finish, request, timeout=timeout), [])
    except HostError as error:
        if error.check.reason == "locked":
            raise
        check = _explained(error, container).check
        raise HostError.of(
            check._replace(detail=f"{check.detail} {_undo(session, request, container)}")
        ) from None


def come_back(session: Session, gateways: list[str]) -> None:
    """Enter a restarted or recreated container, see the gateways that ran run again, and observe."""
    container = _enter(session)
    try:
        timeout = _SECONDS_PER_GATEWAY * (1 + len(gateways))
        session.saw(session.call(handover.come_back, session.query, gateways, timeout=timeout))
    except HostError as error:
        raise _explained(error, container) from None


def running(session: Session) -> list[str]:
    return [name for name, found in session.observed().facts.profiles.items() if found.gateway.process]


def _with_bystanders(session: Session, planned: list[GatewayStep]) -> list[GatewayStep]:
    """Every gateway in the container ends with it, so each is drained, and comes back if it does."""
    main = next(step for step in planned if step.supervision == CONTAINER)
    steps = {name: GatewayStep(name, main.action, CONTAINER, main.reasons) for name in running(session)}
    steps |= {step.profile: step._replace(supervision=CONTAINER) for step in planned}
    return [step._replace(action="stop") if main.action == "stop" else step for step in steps.values()]


def _enter(session: Session) -> Container:
    session.route.look_again()
    container = session.route.container
    assert container is not None
    if container.state != "running":
        raise _exited(container)
    return container


def _explained(error: HostError, container: Container) -> HostError:
    return (
        _exited(container)
        if error.check.reason in ("program_ended", "no_container", "login_failed")
        else error
    )


def _exited(container: Container) -> HostError:
    detail = f"The container {container.name} exited as its gateway started."
    return HostError("gateway", detail, f"Read `docker logs {container.name}`.", "start_failed")


def _undo(session: Session, request: Transaction, before: Container) -> str:
    route = session.route
    session.say("undoing")
    try:
        route.look_again()
        if route.engine and is_on_volume(route.engine):
            route.call_outside(docker.stop, before)  # or it could exit while its files are put back
            route.look_again()
        session.call(transaction.settle, request.query, request.stamp.by)
    except HostError as error:
        return f"Undoing it failed, and the next apply will try again: {error.check.detail}"
    try:
        if before.state == "running":
            route.call_outside(docker.restart, before)
            come_back(session, running(session))
    except HostError as error:
        return f"The changes were undone, but the gateway did not come back: {error.check.detail}"
    return "Everything was put back."
