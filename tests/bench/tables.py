"""The stored figures as Markdown tables. A cell whose figure is not stored says so."""

from collections.abc import Callable, Iterable
from functools import partial

from bench import records
from bench.parts.latency import LAYOUTS
from bench.peers import PEERS
from bench.squad import VARIANTS
from bench.workloads import LARGE, WORKLOADS

MISSING = "not measured"
Row = list[str]


def figures(part: str, workload: str = records.NO_WORKLOAD) -> dict:
    return records.load(part)[workload]


def table(head: Row, rows: Iterable[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def cell(write: Callable[..., str], *arguments) -> str:
    try:
        return write(*arguments)
    except KeyError:
        return MISSING


def rows_of(writers: Iterable[Callable[[], Row]]) -> list[Row]:
    """Leaves out a row that was not measured."""
    return [row for write in writers if (row := cell(write)) != MISSING]


def seconds(value: float) -> str:
    return f"{value:.2f} s"


def milliseconds(value: float) -> str:
    return f"{value * 1000:.0f} ms"


def tokens(value: float) -> str:
    return f"{value:,.0f}"


def compared(names: list[str]) -> list[str]:
    return [name for name in names if name != LARGE]


def changes(names: list[str]) -> str:
    def row(name: str) -> Row:
        workload, size = WORKLOADS[name], figures("size", name)
        releases = f"{workload.package} {workload.before} to {workload.after} ({workload.registry})"
        counts = (tokens(size[key]) for key in ("lines", "files", "repository"))
        return [name, releases, workload.language, *counts, "no" if workload.held_out else "yes"]

    head = ["change", "releases", "language", "changed lines", "changed files", "all files", "used for tuning"]
    return table(head, rows_of(partial(row, name) for name in names))


def times(names: list[str]) -> str:
    def server(name: str, variant: str) -> Row:
        it = figures("server", name)[variant]
        first = f"{seconds(it['first'])} ({', '.join(it['first_from'])})"
        return [name, f"**editor**, {variant}", first, seconds(it["all"]), seconds(it["done"]), tokens(it["cost"])]

    def cli(name: str) -> Row:
        it = figures("cli", name)
        return [name, "**command line**", seconds(it["first"]), "", seconds(it["done"]), tokens(it["cost"])]

    def mcp(name: str) -> Row:
        it = figures("mcp", name)
        return [name, "**MCP** `code_review`", "", "", seconds(it["done"]), tokens(it["cost"])]

    def peer(name: str, tool: str) -> Row:
        it = figures("peers", name)[tool]["cold"]
        return [name, tool, seconds(it["first"]), "", seconds(it["done"]), tokens(it["cost"])]

    writers = []
    for name in compared(names):
        writers += [partial(server, name, variant) for variant in VARIANTS]
        writers += [partial(cli, name), partial(mcp, name), *(partial(peer, name, tool) for tool in PEERS)]
    return table(["change", "tool", "first finding", "all four", "done", "cost"], rows_of(writers))


def costs(names: list[str]) -> str:
    def ours(name: str) -> Row:
        it = figures("cost", name)
        others = [tokens(it["other_edits"][key]) for key in ("median", "worst")]
        return [name, "**Review Squad**", *(tokens(it[key]["cost"]) for key in ("cold", "edit", "same")), *others]

    def peer(name: str, tool: str) -> Row:
        it = figures("peers", name)[tool]
        return [name, tool, *(tokens(it[key]["cost"]) for key in ("cold", "edit", "same")), "", ""]

    writers = [each for name in names for each in (partial(ours, name), *(partial(peer, name, it) for it in PEERS))]
    head = ["change", "tool", "cold", "one-line edit", "no edit", "other edits, median", "other edits, worst"]
    return table(head, rows_of(writers))


def latencies(_: list[str]) -> str:
    rows = [
        [layout, kind, *(milliseconds(it[key]) for key in ("median", "p99", "worst")), str(it["samples"])]
        for record in records.load("latency").values()
        for layout in LAYOUTS
        for kind, it in record[layout].items()
    ]
    return table(["1,000 findings", "request", "median", "99th percentile", "worst", "samples"], rows)


def scale(_: list[str]) -> str:
    def row(share: str) -> Row:
        it = figures("scale", LARGE)[share]
        counts = (tokens(it[key]) for key in ("files", "lines", "sent", "layout", "unread", "requests"))
        return [share, *counts, seconds(it["seconds"]), seconds(it["cpu_seconds"]), f"{it['peak_mb']:.0f} MB"]

    head = [
        "share",
        "files",
        "changed lines",
        "sent",
        "layout only",
        "unread",
        "requests",
        "time",
        "CPU",
        "peak memory",
    ]
    return table(head, rows_of(partial(row, share) for share in ("quarter", "half", "all")))
