"""What commands and logs printed on hosts."""

from collections.abc import Iterable

import click

from hermes_ops.model.result import LogLine, Results
from hermes_ops.report import terminal
from hermes_ops.report.style import paint, status


def show_by_host(results: Results) -> None:
    ran = {name: result for name, result in results.hosts.items() if "rc" in result.details}
    for name, result in ran.items():
        code = result.details["rc"]
        click.echo(f"{paint(name, bold=True)}  {status(result.status)}" + (f"  exit {code}" if code else ""))
        text = [result.details[stream].rstrip() for stream in ("stdout", "stderr")]
        click.echo("".join(f"  {plain(line)}\n" for part in text for line in part.splitlines()))
    if others := {name: result for name, result in results.hosts.items() if name not in ran}:
        terminal.show(results._replace(hosts=others))


def show_log(lines: Iterable[tuple[str, LogLine]], width: int) -> None:
    text = (f"{paint(source.ljust(width), fg='cyan')}  {plain(line.text)}\n" for source, line in lines)
    click.echo("".join(text), nl=False)


def plain(line: str) -> str:
    return paint(click.unstyle(line).expandtabs())
