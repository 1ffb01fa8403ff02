from pathlib import Path

import click

from hermes_ops.cli import options
from hermes_ops.inventory.sources import Sources


@click.command("import", epilog="Example: hermes-ops import local ops@vps -o inventory.yml")
@click.argument("hosts", nargs=-1, metavar="[local|[USER@]HOST[:PORT]]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="inventory.yml",
    help="A new file, or - for stdout. [default: inventory.yml]",
)
@click.option(
    "--desktop", is_flag=True, help="Take the hosts that Desktop knows. The default with no other source."
)
@options.inventory_command
@options.forks
def command(
    hosts: tuple[str, ...],
    output: Path,
    desktop: bool,
    sources: Sources,
    limit: str | None,
    as_json: bool,
    forks: int,
) -> None:
    """Write an inventory from live hosts, and change none.

    Hosts come from the command line, from Desktop, or from an Ansible inventory given with -i.
    """
    from hermes_ops.cli import writing
    from hermes_ops.cli.loading import exit_on_mistakes
    from hermes_ops.inventory.load import load
    from hermes_ops.inventory.patterns import select
    from hermes_ops.operations import importing
    from hermes_ops.operations.fleet import Fleet
    from hermes_ops.operations.importing import sources as finding
    from hermes_ops.report import document, terminal
    from hermes_ops.report.progress import Display

    to_stdout = str(output) == "-"
    if to_stdout and as_json:
        raise click.UsageError("--json takes stdout, so -o has to name a file.")
    writing.require_absent(*([] if to_stdout else [output]))
    with exit_on_mistakes("import", as_json):
        found = [finding.named(text) for text in dict.fromkeys(hosts)]
        found += select(load(sources), limit) if sources.paths else []
        found += finding.from_desktop() if desktop or not found else []
        inventory = finding.inventory_of(found)
        chosen = select(inventory, None if sources.paths else limit)
    display = Display(err=True, hosts=len(chosen))
    with Fleet(inventory, forks, display) as fleet, display.following([host.name for host in chosen]):
        results, files = importing.import_hosts(fleet, chosen, None if to_stdout else output)
    is_any_read = any(result.status != "unreachable" for result in results.hosts.values())
    if to_stdout:
        click.echo(files[output], nl=False)
    elif is_any_read:
        writing.require_absent(*files)
        writing.write(files)
    if as_json:
        document.show(results._replace(details={"files": list(map(str, files)) if is_any_read else []}))
    else:
        terminal.show(results, err=to_stdout)
        click.echo(
            f"\nWrote {output}. Next: hermes-ops plan -i {output}" if is_any_read and not to_stdout else ""
        )
    raise click.exceptions.Exit(0 if results.ok else 1)
