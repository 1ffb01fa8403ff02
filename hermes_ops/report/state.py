"""The fleet in one table."""

import click

from hermes_ops.model.result import Results
from hermes_ops.model.state import GatewayState, HostState
from hermes_ops.report import terminal
from hermes_ops.report.style import headings, paint, status, table


def show(results: Results) -> None:
    rows = []
    for name, result in results.hosts.items():
        state: HostState | None = result.details.get("state")
        first = [paint(name), status(result.status), *([""] * 3)]
        if state:
            first[2:] = paint(state.version), str(len(state.profiles)), str(state.drift or "-")
        services = [*map(_gateway, state.gateways), *_serve(state)] if state else []
        rows += [
            [*(first if at == 0 else [""] * 5), *cells] for at, cells in enumerate(services or [["-", ""]])
        ]
    heading = headings("HOST", "STATUS", "VERSION", "BOTS", "DRIFT", "SERVICE", "STATE")
    click.echo("\n".join([*terminal.findings(results), *table([heading, *rows])]))


def _gateway(gateway: GatewayState) -> list[str]:
    platforms = {name: state for name, state in gateway.platforms.items() if name != "api_server"}
    trouble = {
        "down": not gateway.pid,
        "old code": gateway.current_code is False,
        "restart owed": gateway.restart_owed,
        "restart loop": gateway.looping,
        **{f"{name} {state}": state != "connected" for name, state in platforms.items()},
    }
    words = [
        *(paint(word, fg="red") for word, applies in trouble.items() if applies),
        *([f"pid {gateway.pid}"] if gateway.pid else []),
        *map(paint, gateway.listeners),
        *(paint(name) for name, state in platforms.items() if state == "connected"),
    ]
    return [paint(f"{gateway.profile} ({gateway.supervisor})"), ", ".join(words)]


def _serve(state: HostState) -> list[list[str]]:
    return [["serve", paint(", ".join(state.serve))]] if state.serve else []
