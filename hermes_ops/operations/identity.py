"""`probe --identity`: whether a bot runs its tools on the machine, and in the folder, that SSH sees."""

from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.probe import Endpoint
from hermes_ops.operations.session import TURN_SECONDS, Session
from hermes_ops.resources import gateway
from hermes_ops.resources.observed import dig


def check_of(caller: Session, endpoint: Endpoint, far: Session, profile: str) -> Check:
    from hermes_ops.onhost import identity

    try:
        observed = far.observed()
    except HostError:
        detail = "There is no SSH view of that host to compare with."
        return Check("identity", "skip", detail, profile=endpoint.profile, target=endpoint.peer)
    check, _, printed = caller.call(identity.whereabouts, caller.site, endpoint, timeout=TURN_SECONDS)
    if check.status != "pass":
        return check
    config = observed.yaml(profile)
    cwd = Profile(profile, config).cwd
    folders = far.call(identity.working_folders, far.site, gateway.serving(observed, profile), cwd)
    lines = (printed or "").splitlines()
    if observed.facts.hostname in lines and set(folders) & set(lines):
        return check._replace(detail=f"its tool ran on {observed.facts.hostname}, in {lines[-1]}")
    sandboxed = isinstance(backend := dig(config, ("terminal", "backend")), str) and backend != "local"
    return check._replace(
        status="warn" if sandboxed else "fail",
        detail=f"Its tool printed {', '.join(lines[:2])}. SSH saw {observed.facts.hostname}, {folders[0]}.",
        fix="Check the peer's URL, and that profile's terminal.backend and terminal.cwd.",
        reason="wrong_folder" if observed.facts.hostname in lines else "wrong_machine",
    )
