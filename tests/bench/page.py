"""Writes the stored figures between the markers of docs/performance.md, and draws its chart."""

import re
from collections.abc import Iterable

from bench import chart, records, tables, targets
from bench.peers import OCR_VERSION, PR_AGENT_VERSION
from bench.workloads import WORKLOADS

PAGE, CHART = records.ROOT / "docs/performance.md", records.ROOT / "docs/images/performance.svg"
BLOCKS = {
    "beside-peers": targets.beside_peers,
    "alone": targets.alone,
    "times": tables.times,
    "costs": tables.costs,
    "latencies": tables.latencies,
    "scale": tables.scale,
    "changes": tables.changes,
}


def write(parts: Iterable[str]) -> None:
    names = list(WORKLOADS)
    blocks = {name: block(names) for name, block in BLOCKS.items()} | {"circumstances": _circumstances(parts)}
    marked = re.compile(r"(<!-- bench: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda found: f"{found[1]}\n{blocks[found[2]]}\n\n{found[3]}", PAGE.read_text()))
    CHART.parent.mkdir(exist_ok=True)
    CHART.write_text(chart.drawn(names))


def _circumstances(parts: Iterable[str]) -> str:
    taken = [record["taken"] for part in parts for record in records.load(part).values()]
    if not taken:
        return "Nothing has been measured."

    def listed(key: str) -> str:
        return " and ".join(sorted({str(each[key]) for each in taken}))

    return (
        f"Measured on {listed('date')} with `--runs` {listed('runs')}, on {listed('hardware')}. "
        f"The load average, the benchmark's own included, reached {max(each['load'] for each in taken):.1f}. "
        f"The peers are open-code-review {OCR_VERSION} and PR-Agent {PR_AGENT_VERSION}."
    )
