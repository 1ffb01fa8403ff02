"""Wall times as bars, in an SVG that reads on a light or a dark page."""

_ROW, _LEFT, _WIDEST = 20, 100, 520


def draw(medians):
    """The cold no-op with no delay. Each fleet size has its own scale."""
    groups = {}
    for (cell, tool), sample in medians.items():
        if (cell.delay, cell.connections, cell.job) == (0, "cold", "no-op"):
            groups.setdefault(cell.hosts, {})[tool] = sample.wall
    parts, y = [], 0
    for hosts, walls in groups.items():
        parts.append(f'<text y="{(y := y + _ROW + 8)}" font-weight="700">{hosts} hosts</text>')
        for tool, wall in sorted(walls.items(), key=lambda bar: bar[1]):
            width, colour = (
                _WIDEST * wall / max(walls.values()),
                "#2f81f7" if tool == "hermes-ops" else "#8b949e",
            )
            y += _ROW
            parts.append(
                f'<text y="{y}">{tool}</text><text x="{_LEFT + width + 6:.0f}" y="{y}">{wall:.2f} s</text>'
                f'<rect x="{_LEFT}" y="{y - 12}" width="{width:.1f}" height="14" fill="{colour}"/>'
            )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 10}" fill="#768390"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13">', *parts, "</svg>", ""])
