"""Results for people: each host's changes and findings, then a recap of hosts and connections."""

from collections import Counter
from collections.abc import Callable, Container, Iterator

import click

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.change import REPLACES_A_SECRET, Change
from hermes_ops.model.check import Check
from hermes_ops.model.result import HostResult, Results
from hermes_ops.report import folding
from hermes_ops.report.connections import verdicts
from hermes_ops.report.style import fits, headings, paint, status, table, wrapped

_SIGNS = {"create": "+", "start": "+", "delete": "-", "stop": "-", "update": "~", "restart": "~"}
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


def show(
    results: Results, *, seen: Results | None = None, every_check: bool = False, err: bool = False
) -> None:
    """A host's changes are not listed again if they are those `seen` in the plan."""
    planned = seen.hosts if seen else {}
    listed = {
        name
        for name, result in results.hosts.items()
        if name in planned and planned[name].changes == result.changes
    }
    lines = [*findings(results, listed, every_check), *recap(results), *_connections(results)]
    click.echo("\n".join(lines), err=err)


def show_every_check(results: Results) -> None:
    """For commands whose checks are the answer."""
    show(results, every_check=True)


def show_problems(results: Results) -> None:
    """On stderr, for commands whose output is something else."""
    click.echo("".join(f"{line}\n" for line in findings(results)), nl=False, err=True)


def findings(
    results: Results, without_changes: Container[str] = (), every_check: bool = False
) -> Iterator[str]:
    every_check |= folding.is_verbose()
    by_host = {
        name: _items(result, name not in without_changes, every_check)
        for name, result in results.hosts.items()
    }
    for heading, items in folding.sections(by_host):
        if items:
            yield from (paint(line, bold=True) for line in wrapped("", heading))
            for item in items:
                yield from _change(item) if isinstance(item, Change) else _check(item)
            yield ""


def show_names(names: list[str]) -> None:
    click.echo("\n".join([f"  hosts ({len(names)}):", *(paint(f"    {name}") for name in names)]))


def _items(result: HostResult, changes: bool, every_check: bool) -> list[Change | Check]:
    checks: dict[object, Check] = {}
    for check in result.checks:
        if _is_news(check):  # two checks can meet one cause
            checks.setdefault(check._replace(name="", reason=None), check)
        elif _is_the_point(check) or (every_check and not check.target):
            checks[check] = check
    return [*(result.changes if changes else ()), *checks.values()]


def _is_news(check: Check) -> bool:
    return check.status in ("warn", "fail")


def _is_the_point(check: Check) -> bool:
    """A rotation's proof, and the reason that a host which looks like this machine is passed over."""
    return check.name == "old_key" or (check.status == "skip" and check.name == "machine" and bool(check.fix))


def _change(change: Change) -> Iterator[str]:
    sign = _SIGNS[change.action]
    what = (
        change.resource
        if change.name in (change.resource, "listener")
        else f"{change.resource} {change.name}"
    )
    verb = f" {change.action}" if change.resource == "gateway" else ""
    where = "" if change.resource == "profile" else _prefix(change.profile)
    diff = change.diff
    if change.resource in ("config", "env") and len(diff) == 1:  # its one line names the key too
        what, diff = f"{change.resource} {diff[0][2:]}", ()
    yield paint(f"  {sign} {where}{what}{verb}", fg=_SIGN_COLOURS[sign])
    yield from (paint(f"      {line}", fg=_SIGN_COLOURS.get(line[0])) for line in diff)
    if change.note:
        style = {"fg": "red", "bold": True} if change.note == REPLACES_A_SECRET else {"dim": True}
        yield from (paint(line, **style) for line in wrapped("      ", change.note))


def _check(check: Check) -> Iterator[str]:
    label = f"{_prefix(check.profile)}{check.name}" + (f" to {check.target}" if check.target else "")
    label += f" ({check.severity})" if check.severity else ""
    first, *rest = wrapped(" " * 8, f"{label}: {check.detail}")
    yield f"  {status(check.status, 4)}  {paint(first.lstrip())}"
    yield from map(paint, rest)
    if check.fix and (_is_news(check) or _is_the_point(check)):
        yield from map(paint, wrapped(" " * 8, f"fix: {check.fix}"))


def _prefix(profile: str) -> str:
    return "" if profile == DEFAULT_PROFILE else f"{profile}: "


def recap(results: Results) -> list[str]:
    rows = [
        [paint(name), status(result.status), paint(_summary(result, results))]
        for name, result in results.hosts.items()
    ]
    heading = headings("HOST", "PLAN" if results.dry_run else "RESULT", "DETAIL")
    return table([heading, *folding.rows(rows)])


def totals(results: Results) -> list[str]:
    """Under a table that is too long to take in."""
    if len(results.hosts) <= folding.MANY:
        return []
    counts = Counter(result.status for result in results.hosts.values())
    return ["", ", ".join(f"{count} {status(word)}" for word, count in counts.most_common()) + "."]


def _summary(result: HostResult, results: Results) -> str:
    if result.status == "skipped" and result.checks:
        return result.checks[-1].detail
    counts = Counter(check.status for check in result.checks)
    parts = [
        (len(result.changes), "change", " pending" if results.dry_run else ""),
        (counts["pass"], "check", " passed"),
        (counts["warn"], "warning", ""),
        (counts["fail"], "check", " failed"),
    ]
    quiet = {
        "plan": "nothing to change",
        "apply": "nothing to change",
        "import": "read, and declared as it is",
    }
    return ", ".join(f"{n} {noun}{'s' * (n != 1)}{rest}" for n, noun, rest in parts if n) or quiet.get(
        results.command, "nothing to report"
    )


def _connections(results: Results) -> list[str]:
    def lines(say: Callable[[Check], str]) -> list[str]:
        rows = [
            [
                paint(f"{caller} -> {peer}"),
                status(worst.status),
                paint(f"{worst.name}: {worst.reason or say(worst)}"),
            ]
            for (caller, peer), worst in verdicts(results).items()
        ]
        heading = headings("CONNECTION", "RESULT", "DETAIL")
        return ["", *table([heading, *folding.rows(rows, "connections")])] if rows else []

    whole = lines(lambda check: check.detail)
    is_short = fits(whole) and not folding.applies(len(whole))
    return whole if is_short else lines(lambda check: check.detail.partition(" in ")[0])
