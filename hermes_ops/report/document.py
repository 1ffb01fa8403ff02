"""Results for programs: one JSON document."""

import json

import click

from hermes_ops.model.result import HostResult, Results


def show(results: Results) -> None:
    hosts = {name: _host(result) for name, result in results.hosts.items()}
    _print({"command": results.command, "ok": results.ok, "check": results.dry_run, "hosts": hosts})


def show_mistakes(command: str, mistakes: list[str]) -> None:
    _print({"command": command, "ok": False, "hosts": {}, "errors": mistakes})


def _host(result: HostResult) -> dict[str, object]:
    return {
        "status": result.status,
        "changes": [change._asdict() for change in result.changes],
        "checks": [check._asdict() for check in result.checks],
        **({"update": result.upgrade._asdict()} if result.upgrade else {}),
    }


def _print(document: dict[str, object]) -> None:
    click.echo(json.dumps(document, indent=2))
