import click

from hermes_ops.cli import options
from hermes_ops.inventory.sources import Sources


@click.command("inventory", epilog="Example: hermes-ops inventory --limit vps --sources")
@click.option("--graph", "view", flag_value="graph", help="The tree of groups.")
@click.option("--peers", "view", flag_value="peers", help="Who calls whom.")
@click.option("--sources", "view", flag_value="sources", help="Each value, with its file and line.")
@click.option("--list-hosts", "view", flag_value="hosts", help="Only the hosts' names.")
@click.option("--schema", "view", flag_value="schema", help="The JSON Schema of an inventory, for editors.")
@options.inventory_command
def command(sources: Sources, limit: str | None, as_json: bool, view: str | None) -> None:
    """Show the merged inventory, with secrets masked."""
    from hermes_ops.cli.loading import exit_on_mistakes
    from hermes_ops.inventory.load import load_as_written
    from hermes_ops.inventory.patterns import select
    from hermes_ops.operations.describe import leaves
    from hermes_ops.report import document, inventory, terminal

    if view == "schema":
        from hermes_ops.inventory import json_schema

        return document.show_json(json_schema.document())
    with exit_on_mistakes("inventory", as_json):
        loaded = load_as_written(sources)
        names = dict.fromkeys(host.name for host in select(loaded.inventory, limit))
    links = [
        link for link in loaded.inventory.links if link.caller.host in names or link.destination.host in names
    ]
    if not as_json and view == "hosts":
        return terminal.show_names(list(names))
    if not as_json and view == "graph":
        return inventory.show_groups(loaded.groups, set(names))
    if not as_json and view == "peers":
        return inventory.show_peers(links)
    hosts = {name: list(leaves(loaded, name)) for name in names}
    if as_json:
        return inventory.show_json(hosts, loaded.groups, links)
    return (inventory.show_sources if view == "sources" else inventory.show_merged)(hosts)
