"""Mistakes in what the user wrote."""

import click

from hermes_ops.report.style import paint, wrapped


def show(mistakes: list[str]) -> None:
    lines = [paint(line) for mistake in mistakes for line in wrapped("", mistake)]
    count = f"{len(mistakes)} mistake{'s' * (len(mistakes) != 1)}"
    click.echo("\n".join([*lines, f"{count}. No host was contacted."]), err=True)
