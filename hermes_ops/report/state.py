"""The fleet in one table."""

import click

from hermes_ops.model.result import Results
from hermes_ops.model.state import GatewayState, HostState
from hermes_ops.report import terminal
from hermes_ops.report.style import fits, headings, paint, status, table


def show(results: Results) -> None:
    hosts, services = [], []
    for name, result in results.hosts.items():
        state: HostState | None = result.details.get("state")
        facts = (
            [paint(state.version), str(len(state.profiles)), str(state.drift or "-")] if state else [""] * 3
        )
        hosts.append([paint(name), status(result.status), *facts])
        services.append([*map(_gateway, state.gateways), *_serve(state)] if state else [])
    heading = headings("HOST", "STATUS", "VERSION", "BOTS", "DRIFT")
    rows = [
        [*(host if at == 0 else [""] * len(host)), *cells]
        for host, own in zip(hosts, services, strict=True)
        for at, cells in enumerate(own or [["-", ""]])
    ]
    lines = table([[*heading, *headings("SERVICE", "STATE")], *rows])
    if not fits(lines):  # then each service goes under its host
        lines, rest = table([heading, *hosts])[:1], table([heading, *hosts])[1:]
        for line, own in zip(rest, services, strict=True):
            lines += [line, *(f"  {row}" for row in table(own))]
    click.echo("\n".join([*terminal.findings(results), *lines, *terminal.totals(results)]))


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
