"""An update's result: a row for each host."""

import click

from hermes_ops.model.result import Results
from hermes_ops.report import terminal
from hermes_ops.report.style import headings, paint, status, table


def show(results: Results, err: bool = False) -> None:
    rows = []
    for name, result in results.hosts.items():
        row = result.details["update"]
        word = status(result.status).replace(result.status, row["result"])
        seconds = f"{row['seconds']:.1f} s" if row["seconds"] else ""
        why = result.checks[-1].detail if result.status == "skipped" and result.checks else ""
        rows.append(
            [paint(name), word, paint(row["from"] or "-"), paint(row["to"] or "-"), seconds or paint(why)]
        )
    lines = [
        *terminal.findings(results, without_changes=results.hosts),
        *table([headings("HOST", "RESULT", "FROM", "TO", "TIME"), *rows]),
        *terminal.totals(results),
    ]
    if len(versions := results.details["versions"]) > 1:
        spread = ", ".join(f"{count} on {version}" for version, count in versions.items())
        lines += ["", paint(f"The fleet is on {len(versions)} versions: {spread}.")]
    click.echo("\n".join(lines), err=err)
