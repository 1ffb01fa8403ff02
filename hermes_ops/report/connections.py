"""One verdict for each connection, out of all the checks along it."""

from hermes_ops.inventory.declared import Bot
from hermes_ops.model.check import Check
from hermes_ops.model.result import Results

WORST_FIRST = ("fail", "warn", "pass", "skip")


def verdicts(results: Results) -> dict[tuple[str, str], Check]:
    """By caller and peer, the worst check. Of equals the last, which is the furthest that the probe got."""
    along: dict[tuple[str, str], list[Check]] = {}
    for host, result in results.hosts.items():
        for check in result.checks:
            if check.target:
                along.setdefault((str(Bot(host, check.profile)), check.target), []).append(check)
    return {
        pair: min(reversed(checks), key=lambda check: WORST_FIRST.index(check.status))
        for pair, checks in along.items()
    }
