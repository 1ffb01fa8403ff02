"""Taking one gateway through a step, and seeing that it worked."""

from __future__ import annotations

import time

from hermes_ops.hermes import layout
from hermes_ops.model.errors import HostError
from hermes_ops.model.transaction import GatewayStep
from hermes_ops.onhost import files, gateway, network, processes, progress
from hermes_ops.onhost.drain import Drain
from hermes_ops.onhost.supervisors.base import STOP_TIMEOUT, Supervisor

START_TIMEOUT = 120


def perform(step: GatewayStep, supervisor: Supervisor, drain: Drain) -> None:
    home, profile = supervisor.home, step.profile
    old = gateway.live(home, profile)
    if step.persist and not step.supervision.enabled:
        supervisor.set_enabled(True)
    if step.action == "stop":
        progress.say(f"stopping the gateway of {profile}")
        supervisor.stop()
        supervisor.set_enabled(False)
        drain.release(profile)
        if not processes.wait_until(lambda: not gateway.live(home, profile), STOP_TIMEOUT):
            raise _failure(supervisor, "The gateway is still running after it was stopped.", "still_running")
    elif step.action in ("start", "restart"):
        progress.say(f"{step.action}ing the gateway of {profile}")
        if old and not step.supervision.installed:
            # It was started by hand, and now moves under its declared supervisor.
            from hermes_ops.onhost.supervisors.process import Detached

            Detached(home, profile, step.supervision).stop()
        supervisor.restart()
        drain.release(profile)
        prove_listeners(step, supervisor, await_new_process(supervisor, old))


def await_new_process(supervisor: Supervisor, old: processes.Entry | None) -> processes.Entry:
    home, profile = supervisor.home, supervisor.profile
    began = time.time()
    while time.time() < began + START_TIMEOUT:
        entry = gateway.live(home, profile)
        if entry and gateway.identity(entry) != gateway.identity(old):
            state = gateway.state(home, profile, entry).get("gateway_state")
            if state in ("running", "degraded", "draining"):
                return entry
        elif supervisor.gave_up():
            said = files.peek_json(home.path(profile, layout.GATEWAY_STATE))
            why = said.get("exit_reason") if said.get("gateway_state") == "startup_failed" else None
            detail = "The gateway exited as it started" + (f": {home.redact(str(why))}" if why else ".")
            raise _failure(supervisor, detail, "start_failed")
        time.sleep(0.05 if entry else 0.15)
    raise _failure(supervisor, f"The gateway was not running after {START_TIMEOUT} s.", "start_timeout")


def prove_listeners(step: GatewayStep, supervisor: Supervisor, entry: processes.Entry) -> None:
    home, profile = supervisor.home, step.profile
    if step.opens and not processes.wait_until(lambda: step.opens in network.sockets(entry.pid), 5):
        elsewhere = ", ".join(map(str, network.sockets(entry.pid))) or "nothing"
        said = gateway.platforms(home, profile, gateway.state(home, profile, entry)).get("api_server")
        why = f" Hermes says: {said.error or said.state}." if said else ""
        raise _failure(supervisor, f"Wanted {step.opens}, listening on {elsewhere}.{why}", "not_listening")
    key = gateway.api_key(home, profile, entry)
    if step.opens and key and (status := network.knock(step.opens, key)) != 200:
        raise _failure(supervisor, f"{step.opens} answered its own key with HTTP {status}.", "key_rejected")
    if any(address.port == step.closes for address in network.sockets(entry.pid)):
        raise _failure(supervisor, f"The gateway still listens on port {step.closes}.", "still_listening")


def _failure(supervisor: Supervisor, detail: str, reason: str) -> HostError:
    fix = f"Read {supervisor.log_hint()} and `hermes -p {supervisor.profile} logs gateway` on the host."
    return HostError("gateway", detail, fix, reason, supervisor.profile)
