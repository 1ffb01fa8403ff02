"""A probe's connections, with a row for each caller and a column for each destination."""

import click

from hermes_ops.model.result import Results
from hermes_ops.report import folding, terminal
from hermes_ops.report.connections import verdicts
from hermes_ops.report.style import fits, headings, paint, status, table

_MARKS = {"pass": "o", "warn": "!", "fail": "X", "skip": "-"}


def show(results: Results) -> None:
    in_full = len(results.hosts) <= folding.MANY
    lines = [*terminal.findings(results, every_check=in_full), *terminal.recap(results), *_matrix(results)]
    if tokens := results.details["tokens"]:
        lines += ["", f"The model turns used {tokens:,} tokens."]
    click.echo("\n".join(lines))


def _matrix(results: Results) -> list[str]:
    cells = {pair: check.status for pair, check in verdicts(results).items()}
    callers, peers = (list(dict.fromkeys(pair[side] for pair in cells)) for side in (0, 1))
    if not cells:
        return []
    peers.sort(key=lambda peer: callers.index(peer) if peer in callers else len(callers))
    rows = [
        [paint(caller), *(status(cells.get((caller, peer), ".")) for peer in peers)] for caller in callers
    ]
    lines = table([headings("FROM \\ TO", *peers), *folding.rows(rows, "callers")])
    if fits(lines):
        return ["", *lines]
    # One character a destination, with its name written downwards.
    names = [
        "".join(peer.rjust(max(map(len, peers)))[at] for peer in peers) for at in range(max(map(len, peers)))
    ]
    rows = [
        [paint(caller), "".join(_mark(cells.get((caller, peer))) for peer in peers)] for caller in callers
    ]
    legend = ", ".join(f"{_mark(word)} {word}" for word in _MARKS)
    return [
        "",
        *table([*(["", paint(line)] for line in names[:-1]), headings("FROM \\ TO", names[-1]), *rows]),
        legend,
    ]


def _mark(word: str | None) -> str:
    return status(word).replace(word, _MARKS[word]) if word else "."
