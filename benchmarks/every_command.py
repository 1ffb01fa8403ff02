"""Each command, called directly and from a playbook, on three fleets. Prints a Markdown table."""

import click

from benchmarks.commands.cases import large_skill, long_config
from benchmarks.commands.timing import timed
from tests.fleets import applied, by_process, configured, doubles
from tests.lab import Lab

# With the task that does the same, where there is one.
COMMANDS = {
    "apply": "apply: ",
    "status": "status: ",
    "preflight": "preflight: ",
    "probe --no-dm": "probe: {dm: false}",
    "audit": "audit: ",
    "dm all hi": "dm: hi",
    "exec -- --version": "hermes: --version",
    "update": "update: ",
    "backup": "backup: ",
    "restart": "restart: ",
    "rotate": "rotate: ",
    "plan": None,
    "inventory": None,
    "roster": None,
    "routines list": None,
    "desktop": None,
    "history": None,
    "logs": None,
    "report": None,
    "import -i inventory.yml -o -": None,
    "rollback --check": None,
    "restore": None,
}
RESTARTING = ("restart", "rotate", "restore")
PINNED = {"install": {"version": "0.19.0"}}


def two_hosts(lab):
    a, b = configured(lab, "a", "b")
    return {
        "a": by_process(a, peers=[{"to": "b", "both_ways": True}], **PINNED),
        "b": by_process(b, **PINNED),
    }


def one_large_host(lab):
    """50 profiles, 5,000 lines of config and 2,000 skill files."""
    vps = lab.host("vps")
    long_config(vps, 5000)
    profiles = {f"p{n}": {"config": {"model": "m"}, "env": {"A": "b"}} for n in range(50)}
    return {"vps": by_process(vps, profiles=profiles, **large_skill(lab, 2000), **PINNED)}


def forty_doubles(lab):
    """A hub and its spokes."""
    hub, *spokes = (each.host for each in doubles(lab, "hub", *(f"h{n}" for n in range(39))))
    both_ways = [{"to": "hub", "both_ways": True}]
    return {"hub": by_process(hub), **{host.name: by_process(host, peers=both_ways) for host in spokes}}


FLEETS = {fleet.__name__: fleet for fleet in (two_hosts, one_large_host, forty_doubles)}


def _timings(lab):
    for command, task in COMMANDS.items():
        # Import reads a managed host in full, and then may say that it has left something of ours out.
        how = {"runs": 1 if command in RESTARTING else 3, "codes": range(1 + command.startswith("import"))}
        seconds = [timed(lab, *command.split(), **how).seconds]
        if task:
            lab.laptop.write("fleet/one.yml", f"- {{hosts: all, tasks: [{task}]}}")
            seconds.append(timed(lab, "run", "one.yml", **how).seconds)
        yield " / ".join(f"{each:.2f}" for each in seconds)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(FLEETS))
def main(names):
    columns = {"Command": [f"`{command}`" for command in COMMANDS]}
    for name in names or FLEETS:
        with Lab() as lab:
            applied(lab, **FLEETS[name](lab))
            columns[name.replace("_", " ").capitalize()] = list(_timings(lab))
    for row in (columns, ["---"] * len(columns), *zip(*columns.values(), strict=True)):
        click.echo(f"| {' | '.join(row)} |")


main()
