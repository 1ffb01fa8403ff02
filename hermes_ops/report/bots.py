"""The fleet's bots, their groups and their routines."""

import click

from hermes_ops.inventory.declared import Bot
from hermes_ops.model.result import Results
from hermes_ops.report import terminal
from hermes_ops.report.output import plain
from hermes_ops.report.style import headings, paint, status, table


def show_roster(results: Results) -> None:
    rows = [
        [
            *map(paint, (bot.handle + " (hidden)" * bot.hidden, bot.host, bot.model or "-")),
            paint(", ".join(bot.peers) or "-") if len(bot.peers) < 5 else f"{len(bot.peers)} peers",
            paint(" ".join(": ".join(filter(None, (bot.title, bot.description))).split())),
        ]
        for bot in results.details["bots"]
    ]
    lines = [
        *terminal.findings(results),
        *table([headings("BOT", "HOST", "MODEL", "PEERS", "DESCRIPTION"), *rows]),
    ]
    groups = [
        [paint(group.name), paint(" ".join(group.members)), paint("; ".join(group.problems), fg="yellow")]
        for group in results.details["groups"]
    ]
    lines += ["", *table([headings("GROUP", "MEMBERS", "PROBLEMS"), *groups])] if groups else []
    click.echo("\n".join(lines))


def show_routines(results: Results) -> None:
    rows = [
        [
            *map(paint, (str(Bot(host, job.profile)), job.name, job.schedule)),
            paint((job.next_run or "-")[:16].replace("T", " ") if job.enabled else "paused"),
            status({"ok": "ok", "error": "failed", None: "never"}.get(job.last_status, job.last_status))
            + paint(", not delivered", fg="red") * bool(job.delivery_error),
        ]
        for host, result in results.hosts.items()
        for job in result.details.get("routines", ())
    ]
    heading = headings("BOT", "ROUTINE", "SCHEDULE", "NEXT RUN", "LAST RUN")
    click.echo(
        "\n".join([*terminal.findings(results), *(table([heading, *rows]) if rows else ["No routines."])])
    )


def show_trial(results: Results) -> None:
    for name, result in results.hosts.items():
        if output := result.details.get("output"):
            click.echo("\n  ".join([paint(name, bold=True), *map(plain, output.splitlines())]) + "\n")
    terminal.show_every_check(results)
