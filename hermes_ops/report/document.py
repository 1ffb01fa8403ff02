"""Results for programs: one JSON document."""

import json

import click

from hermes_ops.hermes import failures
from hermes_ops.model.check import Check
from hermes_ops.model.result import HostResult, Results, as_data


def show(results: Results) -> None:
    show_json(of(results))


def of(results: Results) -> dict[str, object]:
    hosts = {name: of_host(result) for name, result in results.hosts.items()}
    return {
        "command": results.command,
        "ok": results.ok,
        "check": results.dry_run,
        "hosts": hosts,
        **results.details,
    }


def show_mistakes(command: str, mistakes: list[str]) -> None:
    show_json({"command": command, "ok": False, "hosts": {}, "errors": mistakes})


def of_host(result: HostResult) -> dict[str, object]:
    checks = [_check(check) for check in result.checks]
    return {"status": result.status, "changes": result.changes, "checks": checks, **result.details}


def _check(check: Check) -> dict[str, object]:
    fields = {
        key: value for key, value in check._asdict().items() if value or key not in ("tokens", "severity")
    }
    if check.name in ("dm", "turn") and check.status == "fail":
        fields["transient"] = check.reason in failures.TRANSIENT
    return fields


def show_json(document: object) -> None:
    click.echo(json.dumps(as_data(document), indent=2))
