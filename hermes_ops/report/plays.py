"""A playbook's tasks as they end, and Ansible's recap."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence

import click

from hermes_ops.model.result import HostResult, Results
from hermes_ops.playbook.load import Play, Task
from hermes_ops.playbook.run import Outcomes
from hermes_ops.report import document, folding, terminal
from hermes_ops.report.output import plain
from hermes_ops.report.progress import Display
from hermes_ops.report.style import fits, paint, status, table

_COUNTED = ("ok", "changed", "unreachable", "failed", "skipped", "ignored")


class Commentary:
    def __init__(self, display: Display, err: bool) -> None:
        self._display, self._err = display, err
        self._play: Play | None = None

    def watch(self, play: Play, task: Task, hosts: list[str], work: Callable[[], Outcomes]) -> Outcomes:
        if play is not self._play:
            self._play = play
            click.echo(paint(f"PLAY [{play.name}]", bold=True) + "\n", err=self._err)
        click.echo(paint(f"TASK [{task.name}]", bold=True), err=self._err)
        if task.verb == "pause" or not (sys.stderr if self._err else sys.stdout).isatty():
            outcomes = work()
        else:
            with self._display.following(hosts):
                outcomes = work()
        lines = list(terminal.findings(Results(task.verb, outcomes)))
        ends = [[paint(name), _ending(result, task), _said(result)] for name, result in outcomes.items()]
        lines += [ending.format(name) + said for name, ending, said in folding.rows(ends)]
        click.echo("\n".join([*lines, ""]), err=self._err)
        return outcomes

    def wait_for_enter(self, prompt: str) -> None:
        if sys.stdin.isatty():
            click.prompt(paint(prompt), default="", show_default=False, prompt_suffix=" ", err=True)


def _ending(result: HostResult, task: Task) -> str:
    return f"{status(result.status)}: [{{}}]" + " (ignored)" * (task.ignore_errors and not result.ok)


def _said(result: HostResult) -> str:
    texts = (result.details.get(key) or "" for key in ("stdout", "stderr", "reply"))
    return "".join(f"\n  {plain(line)}" for text in texts for line in text.splitlines())


def show(results: Results, err: bool = False) -> None:
    counts: dict[str, Counter[str]] = {name: Counter() for name in results.hosts}
    for step in results.details["tasks"]:
        for name, result in step.hosts.items():
            word = "failed" if result.status == "refused" else result.status
            counts[name].update(
                [
                    "ignored" if word == "failed" and step.ignore_errors else word,
                    *["ok"] * (word == "changed"),
                ]
            )

    def recap(words: Sequence[str]) -> list[str]:
        rows = [
            [paint(name), status(results.hosts[name].status), *(f"{word}={count[word]}" for word in words)]
            for name, count in counts.items()
        ]
        return table(folding.rows(rows))

    lines = recap(_COUNTED)
    if not fits(lines):
        lines = recap([word for word in _COUNTED if any(count[word] for count in counts.values())])
    of_the_play = {
        name: result._replace(changes=(), checks=tuple(c for c in result.checks if c.name == "retire"))
        for name, result in results.hosts.items()
    }
    notes = terminal.findings(results._replace(hosts=of_the_play))
    click.echo("\n".join([*notes, paint("PLAY RECAP", bold=True), *lines]), err=err)


def for_json(results: Results) -> Results:
    tasks = [
        {
            "play": step.play,
            "name": step.name,
            "task": step.verb,
            "hosts": {name: document.of_host(r) for name, r in step.hosts.items()},
        }
        for step in results.details["tasks"]
    ]
    return results._replace(details={"tasks": tasks})
