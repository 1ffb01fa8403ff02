"""Where hosts and connections go in the report's drawing: on a ring, so that no arrow crosses a host."""

import math
from typing import NamedTuple

_MOST_BOXES = 12
_MOST_BOTS_SHOWN = 5
_LINE, _CHARACTER = 18, 8


class Node(NamedTuple):
    name: str
    status: str
    bots: list[str]  # empty for a dot
    x: float
    y: float
    width: float
    height: float
    angle: float  # degrees, for a dot's label


class Arrow(NamedTuple):
    path: str
    status: str
    title: str


class Drawing(NamedTuple):
    view: str
    width: float
    nodes: list[Node]
    arrows: list[Arrow]


def draw(hosts: dict[str, tuple[str, list[str]]], edges: list[tuple[str, str, str, str]]) -> Drawing:
    """Takes each host's status and bots, and each connection's two hosts, status and title."""
    nodes = {node.name: node for node in (_boxes if len(hosts) <= _MOST_BOXES else _dots)(hosts)}
    arrows = [
        Arrow(_curve(nodes[start], nodes[end]), status, title)
        for start, end, status, title in sorted(edges, key=lambda edge: edge[2] != "pass")  # trouble on top
        if start in nodes and end in nodes
    ]
    margin = 50 if len(hosts) <= _MOST_BOXES else 20 + _CHARACTER * max(map(len, hosts))
    across = max(abs(node.x) + node.width / 2 for node in nodes.values()) + margin
    down = max(abs(node.y) + node.height / 2 for node in nodes.values()) + margin
    return Drawing(
        f"{-across:.0f} {-down:.0f} {2 * across:.0f} {2 * down:.0f}", 2 * across, [*nodes.values()], arrows
    )


def _boxes(hosts: dict[str, tuple[str, list[str]]]) -> list[Node]:
    shown = {
        name: bots if len(bots) <= _MOST_BOTS_SHOWN else [*bots[:4], f"and {len(bots) - 4} more"]
        for name, (_, bots) in hosts.items()
    }
    width = 28 + _CHARACTER * max(
        len(text) for name, bots in shown.items() for text in (name, *bots, "x" * 12)
    )
    height = 22 + _LINE * (1 + max(map(len, shown.values())))
    radius = (
        (math.hypot(width, height) + 50) / 2 / math.sin(math.pi / len(hosts)) + 30 if len(hosts) > 1 else 0
    )
    return [
        Node(
            name,
            hosts[name][0],
            shown[name],
            *_on_ring(at, len(hosts), radius),
            width,
            22 + _LINE * (1 + len(shown[name])),
            0,
        )
        for at, name in enumerate(hosts)
    ]


def _dots(hosts: dict[str, tuple[str, list[str]]]) -> list[Node]:
    radius = max(len(hosts) * _LINE / math.tau, 180)
    return [
        Node(name, status, [], *_on_ring(at, len(hosts), radius), 12, 12, (180 + 360 * at / len(hosts)) % 360)
        for at, (name, (status, _)) in enumerate(hosts.items())
    ]


def _on_ring(at: int, count: int, radius: float) -> tuple[float, float]:
    angle = math.pi + math.tau * at / count
    return round(radius * math.cos(angle), 1), round(radius * math.sin(angle), 1)


def _curve(start: Node, end: Node) -> str:
    if start is end:
        top = start.y - start.height / 2
        return f"M{start.x - 14:.0f},{top:.0f} c-20,-40 48,-40 28,-3"
    # Drawn towards the middle, and to one side, so that the two directions stay apart.
    across, down = end.x - start.x, end.y - start.y
    aside = 36 / math.hypot(across, down) if start.bots else 0.03
    pull = 0.75 if start.bots else 0.4
    bend = (start.x + end.x) / 2 * pull + down * aside, (start.y + end.y) / 2 * pull - across * aside
    points = (_edge(start, bend), bend, _edge(end, bend))
    return "M{:.0f},{:.0f} Q{:.0f},{:.0f} {:.0f},{:.0f}".format(
        *(value for point in points for value in point)
    )


def _edge(node: Node, towards: tuple[float, float]) -> tuple[float, float]:
    across, down = towards[0] - node.x, towards[1] - node.y
    scale = 1 / max(abs(across) / (node.width / 2 + 4), abs(down) / (node.height / 2 + 4), 1e-9)
    return node.x + across * scale, node.y + down * scale
