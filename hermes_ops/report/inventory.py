"""An inventory, as it comes out of its files."""

import json
from collections.abc import Iterator
from typing import Any

import click
import yaml

from hermes_ops.inventory.declared import Link
from hermes_ops.inventory.groups import Groups
from hermes_ops.operations.describe import Leaf, merged
from hermes_ops.report import document
from hermes_ops.report.style import paint, table


def show_merged(hosts: dict[str, list[Leaf]]) -> None:
    text = yaml.safe_dump(
        {name: merged(found) for name, found in hosts.items()}, sort_keys=False, allow_unicode=True
    )
    click.echo("\n".join(map(paint, text.splitlines())))


def show_sources(hosts: dict[str, list[Leaf]]) -> None:
    for name, found in hosts.items():
        rows = [
            [
                "  " + paint(leaf.source, dim=True),
                paint(f"{'.'.join(leaf.path)}: {json.dumps(leaf.value, ensure_ascii=False)}"),
            ]
            for leaf in found
        ]
        click.echo("\n".join([paint(name, bold=True), *table(rows), ""]))


def show_groups(groups: Groups, hosts: set[str]) -> None:
    def branch(name: str, depth: int) -> Iterator[str]:
        children, own = groups.listed_in(name)
        yield "  |" * depth + "--" * bool(depth) + f"@{name}:"
        for child in children:
            yield from branch(child, depth + 1)
        yield from ("  |" * (depth + 1) + f"--{host}" for host in own if host in hosts)

    for line in branch("all", 0):
        click.echo(paint(line))


def show_peers(links: list[Link]) -> None:
    rows = [
        [paint(str(link.caller)), "->", paint(str(link.destination)), paint(f"as {link.name}")]
        for link in links
    ]
    click.echo("\n".join(table(rows)) or "No peers.")


def show_json(hosts: dict[str, list[Leaf]], groups: Groups, links: list[Link]) -> None:
    def host(found: list[Leaf]) -> dict[str, Any]:
        return {**merged(found), "sources": {".".join(leaf.path): leaf.source for leaf in found}}

    document.show_json(
        {
            "command": "inventory",
            "ok": True,
            "hosts": {name: host(found) for name, found in hosts.items()},
            "groups": {
                name: [each for each in members if each in hosts] for name, members in groups.members.items()
            },
            "peers": [
                {"from": str(link.caller), "to": str(link.destination), "name": link.name} for link in links
            ],
        }
    )
