"""An audit's findings, and where each host's bots can get to."""

from collections import Counter

import click

from hermes_ops.model.result import Results
from hermes_ops.report import folding, terminal
from hermes_ops.report.style import headings, paint, status, table

_MOST_NAMED = 6


def show(results: Results) -> None:
    rows = []
    for name, result in results.hosts.items():
        counts = Counter(check.severity for check in result.checks)
        reach = result.details.get("reach", {})
        numbers = (str(counts[severity] or "-") for severity in ("high", "medium", "low"))
        rows.append(
            [
                paint(name),
                status(result.status),
                *numbers,
                *(_few(reach.get(how, [])) for how in ("direct", "indirect")),
            ]
        )
    heading = headings("HOST", "RESULT", "HIGH", "MEDIUM", "LOW", "HOLDS KEYS OF", "AND THROUGH THEM")
    click.echo("\n".join([*terminal.findings(results), *table([heading, *folding.rows(rows)])]))


def _few(names: list[str]) -> str:
    return paint(", ".join(names) or "-") if len(names) <= _MOST_NAMED else f"{len(names)} hosts"
