"""Prints a Markdown table. Name cases to run only those."""

import click

from benchmarks.apply import tools
from benchmarks.commands import cases
from tests.lab import Lab, installs

CASES = {case.__name__: case for case in cases.ALL}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(CASES))
def main(names):
    peers = installs.cached_tools("peers", tools.PEER_RELEASES, tools.PEERS)
    click.echo("| What | Result |\n|---|---|")
    for name in names or CASES:
        with Lab(laptop_folders={peers: tools.PEERS}) as lab:
            for row in CASES[name](lab):
                click.echo(f"| {' | '.join(row)} |")


main()
