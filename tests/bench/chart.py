"""The chart: for each change, our bar beside the peers', in three panels."""

from contextlib import suppress

from bench.peers import BARE_CALL, FASTEST
from bench.squad import USUAL
from bench.tables import compared, figures, tokens
from bench.workloads import WORKLOADS

OURS = "Review Squad, in an editor"
COLOURS = {OURS: "#0072b2", FASTEST: "#e69f00", BARE_CALL: "#999999"}
PANELS = {
    "Seconds to the first finding": "{:.1f}".format,
    "Cost of a cold review": tokens,
    "Cost after a one-line edit": tokens,
}
LEFT, TOP, PANEL, LONGEST, BAR, GROUP = 100, 76, 260, 185, 16, 66


def drawn(names: list[str]) -> str:
    groups = {}
    for name in compared(names):
        with suppress(KeyError):
            groups[name] = _bars(name)
    width, height = LEFT + PANEL * len(PANELS), TOP + GROUP * len(groups) + 22
    shapes = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for at, (tool, colour) in enumerate(COLOURS.items()):
        shapes += [_bar(LEFT + PANEL * at, 14, 14, colour), _text(LEFT + PANEL * at + 20, 26, tool)]
    for row, name in enumerate(groups):
        y = TOP + GROUP * row
        shapes += [_text(14, y + 20, name, bold=True), _text(14, y + 36, WORKLOADS[name].language)]
    for column, (title, label) in enumerate(PANELS.items()):
        x = LEFT + PANEL * column
        shapes.append(_text(x, TOP - 14, title, bold=True))
        most = max((values[column] for bars in groups.values() for values in bars.values()), default=1)
        for row, bars in enumerate(groups.values()):
            for at, (tool, values) in enumerate(bars.items()):
                y, length = TOP + GROUP * row + BAR * at, LONGEST * values[column] / most
                shapes += [_bar(x, y, length, COLOURS[tool]), _text(x + length + 5, y + 11, label(values[column]))]
    shapes.append(
        _text(LEFT, height - 12, "Shorter is better. The model is simulated; costs are in fresh input tokens.")
    )
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
    )
    return "\n".join([f'{opening} font-family="sans-serif" font-size="12">', *shapes, "</svg>\n"])


def _bars(name: str) -> dict[str, tuple[float, float, float]]:
    server, peers = figures("server", name)[USUAL], figures("peers", name)
    bars = {OURS: (server["first"], server["cost"], figures("cost", name)["edit"]["cost"])}
    for tool in (FASTEST, BARE_CALL):
        bars[tool] = peers[tool]["cold"]["first"], peers[tool]["cold"]["cost"], peers[tool]["edit"]["cost"]
    return bars


def _bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, *, bold: bool = False) -> str:
    return f'<text x="{x:.1f}" y="{y}" font-weight="{"bold" if bold else "normal"}">{text}</text>'
