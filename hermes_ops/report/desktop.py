"""For each host, the fields of its connection in Desktop."""

import click

from hermes_ops.model.result import Results
from hermes_ops.report.style import headings, paint, table
from hermes_ops.report.terminal import findings


def show(results: Results) -> None:
    rows = []
    for name, result in results.hosts.items():
        fields = dict(result.details.get("desktop", {"kind": result.status}))
        kind = fields.pop("kind")
        entered = ", ".join(f"{field.replace('_', ' ')}: {value}" for field, value in fields.items())
        rows.append([paint(name), paint(kind), paint(entered)])
    title = "In Desktop, open Settings → Gateways and add:"
    click.echo(
        "\n".join([*findings(results), title, "", *table([headings("NAME", "KIND", "FIELDS"), *rows])])
    )
