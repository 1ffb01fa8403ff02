"""`login`: Hermes's own login, on its host and the operator's terminal. Nothing of it passes through us."""

from msgspec.structs import replace

from hermes_ops.connection.terminal import run_on_terminal
from hermes_ops.hermes import providers
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.operations.session import Session
from hermes_ops.resources.outlook import Outlook


def login(session: Session, profile: str, provider: str | None) -> int:
    """Returns the command's exit code."""
    observed = session.observed()
    facts = observed.facts
    if facts.installation is None or not facts.profiles[profile].exists:
        raise Refused("login", "Hermes or the profile is not there yet.", "Apply first.", "missing", profile)
    configured = Outlook(observed, profile).provider
    provider = provider or (
        configured if configured in {*providers.OAUTH, *providers.LOGIN_VARIABLES} else None
    )
    if provider and provider.startswith("-"):
        raise HostError("login", f"{provider} is not a provider's name.", "Name one, such as nous.")
    arguments = ["auth", "add", provider] if provider else ["model"]
    home = f"HERMES_HOME={facts.profiles['default'].path}"
    target = session.route.target
    # As the home's owner, or root would leave an auth.json that the gateway cannot read.
    if target.container:
        target = replace(target, container=replace(target.container, user=facts.user))
    elif facts.is_root and facts.user != "root":
        target = replace(target, become=facts.user)
    return run_on_terminal(target, ["env", home, facts.installation.bin, "-p", profile, *arguments])
