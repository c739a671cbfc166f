"""The read-only tools. They read through the snapshot's privacy gate, and their output is bounded."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from review_squad import prompts
from review_squad.domain.errors import SquadError
from review_squad.domain.finding import ToolResult
from review_squad.models.task import Tool
from review_squad.review.tools.files import FileHistory, ListFiles, file_history, list_files
from review_squad.review.tools.find_symbol import FindSymbol, find_symbol
from review_squad.review.tools.output import Output
from review_squad.review.tools.read_file import ReadFile, ReadVersion, read_file
from review_squad.review.tools.search import Search, SearchText, search
from review_squad.review.tools.shown_results import CallWithOutput
from review_squad.review.tools.versions import Baseline, Versions
from review_squad.syntax.symbols import Symbols


@dataclass(frozen=True)
class _Definition:
    description: str  # the name of its template
    arguments: type[BaseModel]
    run: Callable[[Versions, Any], Output]


def reading_tools(symbols: Symbols, deny: Collection[str] = (), baseline: Baseline | None = None) -> list[Tool]:
    """With a `baseline`, `read_file` can also show a file's old version and its diff."""
    versions = Versions(symbols, baseline)

    def tool(name: str, definition: _Definition) -> Tool:
        async def run(asked: BaseModel) -> str:
            output = await asyncio.to_thread(definition.run, versions, asked)
            return output.text

        return Tool(name, prompts.verbatim(f"tools/{definition.description}"), definition.arguments, run)

    return [tool(name, definition) for name, definition in _definitions(versions, deny).items()]


def output_of(symbols: Symbols, call: ToolResult, deny: Collection[str] = ()) -> Output | None:
    """Returns what an earlier call shows in this snapshot, or None if it is not a valid call."""
    versions = Versions(symbols, Baseline.of_call(call))
    definition = _definitions(versions, deny).get(call.name)
    if not definition:
        return None
    try:
        asked = definition.arguments.model_validate_json(call.arguments)
    except ValidationError:
        return None
    try:
        return definition.run(versions, asked)
    except SquadError as error:
        return Output(str(error))


async def replay(symbols: Symbols, calls: Iterable[ToolResult], deny: Collection[str]) -> list[CallWithOutput]:
    """Returns what earlier calls show now: name, arguments and output."""
    outputs = await asyncio.to_thread(lambda: [(call, output_of(symbols, call, deny)) for call in calls])
    return [CallWithOutput(call.name, call.arguments, output.text) for call, output in outputs if output]


def _definitions(versions: Versions, deny: Collection[str]) -> dict[str, _Definition]:
    definitions = {
        "read_file": _Definition("read_file", ReadFile, read_file),
        "search": _Definition("search", Search, search),
        "find_symbol": _Definition("find_symbol", FindSymbol, find_symbol),
        "list_files": _Definition("list_files", ListFiles, list_files),
        "file_history": _Definition("file_history", FileHistory, file_history),
    }
    if versions.baseline:
        definitions["read_file"] = _Definition("read_version", ReadVersion, read_file)
    if "read_file" in deny:  # a pattern with a path and context would read any file
        definitions["search"] = _Definition("search_text", SearchText, search)
    return {name: definition for name, definition in definitions.items() if name not in deny}
