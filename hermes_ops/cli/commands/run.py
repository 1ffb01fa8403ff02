import sys
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("run", epilog="Example: hermes-ops run upgrade -e version=0.19.0")
@click.argument("playbook", shell_complete=completion.playbooks)
@click.option("-t", "--tags", multiple=True, metavar="TAGS", help="Only the tasks that have one of these.")
@click.option(
    "--skip-tags", multiple=True, metavar="TAGS", help="Leave out the tasks that have one of these."
)
@options.fleet_command
@options.check
@options.yes
def command(
    run: "Run", playbook: str, tags: tuple[str, ...], skip_tags: tuple[str, ...], check: bool, yes: bool
) -> int:
    """Run a playbook: a file, or one that is shipped.

    The shipped ones are site, rollout, enable-api, upgrade, rotate-keys, decommission and health.
    """
    from hermes_ops.playbook.load import load
    from hermes_ops.playbook.run import Playing, chosen
    from hermes_ops.playbook.verbs import VERBS
    from hermes_ops.report import plays as report

    plays = load(playbook, run.loaded, click.get_current_context().params["limit"])
    wanted, unwanted = (
        {tag.strip() for each in given for tag in each.split(",")} for given in (tags, skip_tags)
    )
    known = {
        "all",
        "always",
        "never",
        *(tag for play in plays for task in play.tasks for tag in (*play.tags, *task.tags)),
    }
    if unknown := (wanted | unwanted) - known:
        raise click.UsageError(f"No task has the tag {', '.join(sorted(unknown))}.")
    plays = chosen(plays, wanted, unwanted)
    played = {host.name for play in plays if play.tasks for host in play.hosts}
    run.visit(host.name for host in run.hosts if host.name in played)
    verbs = {task.verb for play in plays for task in play.tasks}
    if verbs & {"apply", "status"}:
        run.set_out()
    consent, asks = yes or sys.stdin.isatty(), sys.stdin.isatty() and not (yes or check)
    if asks and any(VERBS[verb].changes for verb in verbs):
        aside = report.Commentary(run.display, err=run.as_json or not sys.stdout.isatty())
        Playing(run.fleet, run.loaded, aside, True, consent).run(plays, run.hosts)
        run.confirm("That was a dry run. Run it for real?")
        run.fleet.forget()
    elif asks:
        consent = False  # nobody was asked
    results = Playing(run.fleet, run.loaded, report.Commentary(run.display, run.as_json), check, consent).run(
        plays, run.hosts
    )
    return run.report(report.for_json(results) if run.as_json else results, report.show)
