"""Runs the same job through each tool, in turns, and prints the medians as a Markdown table."""

import itertools
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import click

from benchmarks import delay
from benchmarks.apply import chart, job, tools
from tests.lab import Lab, installs

ROUND_TRIP_MS = 50
ENOUGH_SECONDS, FEWEST_RUNS = 10, 3  # once a tool has had both in a cell, it is not run there again
TOO_LONG_TO_REPEAT = 30
# The floor changes nothing, and these two keep no connection between runs.
NO_CHANGE, NOT_KEPT = ("floor",), ("pyinfra", "mitogen")


class Cell(NamedTuple):
    hosts: int
    delay: int
    connections: str
    job: str


class Sample(NamedTuple):
    wall: float
    controller_cpu: float
    host_cpu: float
    round_trips: float  # a host, and counted only behind the delay
    megabytes: float


class Bench:
    def __init__(self, lab, size):
        self.laptop = lab.laptop
        self.hosts = [lab.host(f"h{number:03}") for number in range(size)]
        self.ssh_config = self.laptop.read(".ssh/config")
        for host in self.hosts:
            job.prepare(host)
        self._round_trips = delay.start(self.laptop, self.hosts, ROUND_TRIP_MS / 1000)

    def measure(self, tool, cell):
        hosts, kept = self.hosts[: cell.hosts], cell.connections == "kept"
        port = f"Port {delay.PORT}\n" if cell.delay else ""
        self.laptop.write(".ssh/config", port + self.ssh_config)
        self._close_connections()
        if kept and tool not in NOT_KEPT:
            self._open_connections(tool, hosts)
        changes = cell.job == "change" and tool not in NO_CHANGE
        sample = self.run(tool, hosts, job.MODES[changes], kept)
        if changes:
            self.run("hermes-ops", hosts, job.MODES[0], kept)
        return sample

    def run(self, tool, hosts, mode, kept):
        command = tools.TOOLS[tool](self.laptop, [host.name for host in hosts], mode, kept)
        with self.laptop.path("/tmp/said").open("w+") as said:
            began = self._meters(hosts)
            process = self.laptop.spawn(command, stdin=subprocess.DEVNULL, stdout=said, stderr=said)
            _, status, usage = os.wait4(process.pid, 0)
            ended = self._meters(hosts)
            process.returncode = status
            if status:
                raise RuntimeError(f"{tool} failed: {self.laptop.read('/tmp/said')[-3000:]}")
        for host in hosts:
            job.require_done(host, mode)
        return Sample(
            *(after - before for before, after in zip(began, ended, strict=True)), usage.ru_maxrss / 1024
        )

    def _meters(self, hosts):
        return time.perf_counter(), _cpu([self.laptop]), _cpu(hosts), self._round_trips.total() / len(hosts)

    def _open_connections(self, tool, hosts):
        if tool == "ansible":  # its whole job would take minutes
            self.laptop.run(tools.ansible_logins(self.laptop, [host.name for host in hosts]))
        else:
            self.run(tool, hosts, job.MODES[0], kept=True)

    def _close_connections(self):
        sockets = "find /tmp ~ -type s -user $USER"
        self.laptop.run(f"{sockets} -exec ssh -O exit -S {{}} host ';'", check=False)


def _cpu(accounts):
    stats = ((account.machine.cgroup / "cpu.stat").read_text() for account in accounts)
    return sum(int(text.split()[1]) for text in stats) / 1e6


def _in_turns(bench, cell, names, runs, earlier):
    samples = {name: [] for name in names}
    if cold := earlier.get((cell._replace(connections="cold"), "mitogen")):
        samples["mitogen"] = [cold] * runs  # it keeps no connection, so these would be the same runs
    for _, name in itertools.product(range(runs), names):
        if len(samples[name]) < runs and not _is_enough([sample.wall for sample in samples[name]]):
            samples[name].append(bench.measure(name, cell))
    return {
        (cell, name): Sample(*map(statistics.median, zip(*each, strict=True)))
        for name, each in samples.items()
    }


def _is_enough(walls):
    if walls and walls[0] > TOO_LONG_TO_REPEAT:
        return True
    return len(walls) >= FEWEST_RUNS and sum(walls) >= ENOUGH_SECONDS


def _table(medians):
    cell_headings = ["Hosts", "Delay ms", "Connections", "Job", "Tool"]
    headings = [*cell_headings, "Wall s", "Ratio", "Controller CPU s", "Host CPU s", "Peak MB", "Round trips"]
    yield headings
    yield ["---"] * len(headings)
    for (cell, tool), (wall, controller_cpu, host_cpu, trips, megabytes) in medians.items():
        ours = medians.get((cell, "hermes-ops"))
        ratio = f"{wall / ours.wall:.1f}x" if ours else ""
        costs = f"{controller_cpu:.2f}", f"{host_cpu:.2f}", f"{megabytes:.0f}"
        yield [*map(str, cell), tool, f"{wall:.2f}", ratio, *costs, f"{trips:.0f}" if trips else ""]


def _several(name, kind, default):
    return click.option(name, type=kind, multiple=True, default=default, show_default=True)


@click.command()
@_several("--hosts", int, (2, 20, 100))
@_several("--delay", click.Choice((0, ROUND_TRIP_MS)), (0, ROUND_TRIP_MS))
@_several("--connections", click.Choice(("cold", "kept")), ("cold", "kept"))
@_several("--job", click.Choice(("no-op", "change")), ("no-op", "change"))
@_several("--tool", click.Choice(tools.TOOLS), tuple(tools.TOOLS))
@click.option("--runs", default=7, show_default=True)
@click.option("--chart", "chart_file", type=click.File("w"), help="Also draw an SVG there.")
def main(tool, runs, chart_file, **axes):
    """Each option may be repeated. Everything, with Ansible on 100 hosts, takes over an hour."""
    peers = installs.cached_tools("peers", tools.PEER_RELEASES, tools.PEERS)
    medians = {}
    with Lab(laptop_folders={peers: tools.PEERS}) as lab:
        bench = Bench(lab, max(axes["hosts"]))
        bench.run("hermes-ops", bench.hosts, job.MODES[0], kept=False)  # which writes its records
        for cell in itertools.starmap(Cell, itertools.product(*(axes[name] for name in Cell._fields))):
            medians |= _in_turns(bench, cell, tool, runs, medians)
            print(cell, *(f"{name} {medians[cell, name].wall:.2f}" for name in tool), file=sys.stderr)
    if chart_file:
        chart_file.write(chart.draw(medians))
    for row in _table(medians):
        print("|", " | ".join(row), "|")


main()
