"""Results for Prometheus, in the text format that node_exporter's textfile collector reads."""

import time
from collections import Counter

import click

from hermes_ops.model.result import Results

_HELP = {
    "ok": "1 if the run exited 0.",
    "timestamp_seconds": "When the run ended.",
    "host_up": "1 if the host could be reached.",
    "host_ok": "1 unless the host failed, was refused or was unreachable.",
    "check_ok": "0 if the check failed, 0.5 if it warns, 1 if it passed.",
    "pending_changes": "Changes that apply would make.",
    "findings": "Audit findings.",
    "tokens": "Tokens that the run's model turns used.",
}
_SCORES = {"fail": 0, "warn": 0.5, "pass": 1}
Labels = tuple[tuple[str, str], ...]


def show(results: Results) -> None:
    series: dict[str, dict[Labels, float]] = {name: {} for name in _HELP}

    def put(name: str, value: float, **labels: str) -> None:
        key = (("command", results.command), *labels.items())
        series[name][key] = min(value, series[name].get(key, value))  # a series may stand only once

    put("ok", int(results.ok))
    put("timestamp_seconds", int(time.time()))
    if "tokens" in results.details:
        put("tokens", results.details["tokens"])
    for host, result in results.hosts.items():
        put("host_up", int(result.status not in ("unreachable", "skipped")), host=host)
        put("host_ok", int(result.ok), host=host)
        for check in result.checks:
            if check.status in _SCORES:
                where = {
                    "host": host,
                    "profile": check.profile,
                    "check": check.name,
                    "target": check.target or "",
                }
                put("check_ok", _SCORES[check.status], **where)
        if "state" in result.details:
            put("pending_changes", result.details["state"].drift, host=host)
        if results.command == "audit":
            counts = Counter(check.severity for check in result.checks)
            for severity in ("high", "medium", "low"):
                put("findings", counts[severity], host=host, severity=severity)
    lines = []
    for name, samples in series.items():
        metric = f"hermes_ops_{name}"
        lines += [f"# HELP {metric} {_HELP[name]}", f"# TYPE {metric} gauge"] if samples else []
        lines += [f"{metric}{{{_labels(labels)}}} {value}" for labels, value in samples.items()]
    click.echo("\n".join(lines))


def _labels(labels: Labels) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return ",".join(f'{name}="{value.translate(escapes)}"' for name, value in labels)
