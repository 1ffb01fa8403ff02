"""Results for programs: one JSON document."""

import json
from collections.abc import Mapping

import click

from hermes_ops.model.result import HostResult, Results


def show(results: Results) -> None:
    hosts = {name: _host(result) for name, result in results.hosts.items()}
    show_json({"command": results.command, "ok": results.ok, "check": results.dry_run, "hosts": hosts})


def show_mistakes(command: str, mistakes: list[str]) -> None:
    show_json({"command": command, "ok": False, "hosts": {}, "errors": mistakes})


def _plain(value: object) -> object:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    return [_plain(member) for member in value] if isinstance(value, list | tuple) else value


def _host(result: HostResult) -> dict[str, object]:
    return {"status": result.status, "changes": result.changes, "checks": result.checks, **result.details}


def show_json(document: object) -> None:
    click.echo(json.dumps(_plain(document), indent=2))
