"""Splits a file into blocks: functions, the headers of classes, and the statements between them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any, Literal

from ast_grep_py import SgNode

from review_squad.languages.schema import Language
from review_squad.repo.parse_cache import parse_cache
from review_squad.repo.source import Source, once_per_source
from review_squad.syntax.definitions import Definitions
from review_squad.syntax.shape import Shape, Use, shape_of_line, shape_of_nodes
from review_squad.syntax.trees import root_of

# Characters besides white space. A larger node is split, so that an edit never re-sends all of it.
MAX_BLOCK_SIZE = 4000
_MAX_NESTING = 60
_MARKUP_USE = re.compile(r"(?:(?<=[\w)\]?])(\.)|\b)([^\W\d]\w*+)(\()?")  # a dot, a name and a call's bracket


@dataclass(eq=False, slots=True)
class Block:
    """Whole lines. The blocks of a file never overlap, and hold every line that is not blank."""

    line: int
    end_line: int
    role: Literal["function", "header", "statement"] = "statement"
    owner: str = ""  # the enclosing class or function, dotted
    names: tuple[str, ...] = ()  # what it defines
    inside_function: bool = False
    nodes: list[tuple[int, ...]] = field(default_factory=list)  # as child indexes from the root: trees are not kept
    shape: Shape | None = None

    @property
    def symbol(self) -> str:
        return ".".join(filter(None, (self.owner, *self.names[:1]))) if self.role != "statement" else self.owner


_BLOCK_FIELDS = attrgetter(*(each.name for each in fields(Block)))


class Outline:
    """The blocks of one file, in order. A file that no grammar parses has one for each line."""

    def __init__(self, source: Source) -> None:
        if source.language:
            rows = parse_cache().remembered(("outline", source.parse_key), partial(_block_rows, source))
            self.blocks = [Block(*row) for row in rows]
        else:
            self.blocks = _line_blocks(source, range(1, source.line_count + 1))
        self._ends = [block.end_line for block in self.blocks]

    def between(self, first: int, last: int) -> list[Block]:
        """The blocks that hold any of these lines."""
        start = end = bisect_left(self._ends, first)
        while end < len(self.blocks) and self.blocks[end].line <= last:
            end += 1
        return self.blocks[start:end]

    @cached_property
    def definitions(self) -> dict[str, list[Block]]:
        by_name = defaultdict(list)
        for block in self.blocks:
            for name in block.names:
                by_name[name].append(block)
        return dict(by_name)

    @cached_property
    def headers(self) -> dict[str, Block]:
        return {block.symbol: block for block in reversed(self.blocks) if block.role == "header" and block.names}

    @cached_property
    def members(self) -> dict[str, list[Block]]:
        by_owner = defaultdict(list)
        for block in self.blocks:
            by_owner[block.owner].append(block)
        return dict(by_owner)


def shape_of(source: Source, block: Block) -> Shape:
    if block.shape is None:
        block.shape = _read_shape(source, block)
    return block.shape


def _block_rows(source: Source) -> list[tuple[Any, ...]]:
    assert source.language
    return list(map(_BLOCK_FIELDS, _Splitter(source, source.language).blocks()))


def _read_shape(source: Source, block: Block) -> Shape:
    language = source.language
    if not language or not block.nodes:
        shape = shape_of_line(source, block.line)
        return _with_words_as_uses(shape, source.line(block.line)) if language and language.embedded_code else shape
    key = "shape", source.parse_key, block.line, block.end_line
    if stored := parse_cache().get(key):
        return Shape.from_row(stored)
    shape = _parsed_shape(source, block)
    parse_cache().put(key, shape.row())
    return shape


def _parsed_shape(source: Source, block: Block) -> Shape:
    nodes = ((_node_at(source, route), _starts_statement(source, route)) for route in block.nodes)
    return shape_of_nodes(source, nodes, block.line, block.end_line)


def _starts_statement(source: Source, route: tuple[int, ...]) -> bool:
    assert source.language
    return len(route) == 2 or _node_at(source, route[:-1]).kind() in source.language.kinds.bodies


def _with_words_as_uses(shape: Shape, markup: str) -> Shape:
    """A line of a template is not parsed, so any word in it may be a name from the script."""
    uses = []
    previous = "?"
    for dot, name, call in _MARKUP_USE.findall(markup):
        uses.append(Use(name, previous if dot else "", bool(call)))
        previous = name
    return replace(shape, statements=(replace(shape.statements[0], uses=tuple(dict.fromkeys(uses))),))


@once_per_source
def outline_of(source: Source) -> Outline:
    return Outline(source)


def syntax_errors(source: Source) -> int:
    if not source.language:
        return 0
    return sum(shape_of(source, block).broken for block in outline_of(source).blocks)


@lru_cache(maxsize=3)
def _children(source: Source) -> dict[tuple[int, ...], list[SgNode]]:
    """The children of the nodes visited so far. A tree takes some thirty times its text, so few are kept."""
    return {(): [root_of(source)]}


def _node_at(source: Source, route: tuple[int, ...]) -> SgNode:
    known = _children(source)
    if route[:-1] not in known:
        known[route[:-1]] = _node_at(source, route[:-1]).children()
    return known[route[:-1]][route[-1]]


@dataclass(frozen=True)
class _Scope:
    """Where a node stands."""

    owner: str = ""
    heading: str | None = None  # the class or large function whose header the node is part of
    inside_function: bool = False

    @property
    def inner_owner(self) -> str:
        return f"{self.owner}.{self.heading}".strip(".") if self.heading else self.owner


class _Splitter:
    """Walks a tree down to its definitions and statements, and makes blocks of them."""

    def __init__(self, source: Source, language: Language) -> None:
        self._source = source
        self._language = language
        self._kinds = language.kinds
        self._definitions = Definitions(language)
        self._blocks: list[Block] = []
        self._leading = False  # the last block is only comments and decorators so far

    def blocks(self) -> list[Block]:
        self._split(_node_at(self._source, (0,)), (0,), _Scope())
        blocks = self._with_clauses_joined() if self._language.outline.join_clauses else self._blocks
        return _with_gaps_filled(self._source, [each for block in blocks for each in self._bounded(block)])

    def _split(self, parent: SgNode, route: tuple[int, ...], scope: _Scope) -> None:
        for index, node in enumerate(parent.children()):
            at = (*route, index)
            definition = self._definitions.unwrapped(node)
            inner_scope = self._scope_inside(node, definition, scope) if len(at) < _MAX_NESTING else None
            span = node.range()
            if inner_scope:
                self._split(node, at, inner_scope)
            elif span.end.index > span.start.index or not node.is_named():
                ends_at_line_start = span.end.column == 0 and span.end.line > span.start.line
                last = span.end.line if ends_at_line_start else span.end.line + 1
                block = Block(span.start.line + 1, last, owner=scope.owner, inside_function=scope.inside_function)
                block.nodes.append(at)
                self._label(block, definition, parent, scope)
                self._add(block, self._definitions.kind(node))

    def _scope_inside(self, node: SgNode, definition: SgNode, scope: _Scope) -> _Scope | None:
        """The scope of the node's children if it is to be split further, and None if it stays in one block."""
        if node.kind() in self._kinds.bodies:
            return _Scope(scope.inner_owner, None, scope.inside_function)
        if self._definitions.is_container(definition):
            return replace(scope, heading=self._name(definition) or "")
        if not scope.inside_function and self._definitions.is_conditional(node):
            return replace(scope, heading=None)
        if not _is_large(node):
            return None
        if self._definitions.is_function(definition):
            owner = self._definitions.owner(definition) or scope.owner
            return _Scope(owner, scope.heading or self._name(definition), inside_function=True)
        name = None if scope.inside_function else self._name(definition)
        return replace(scope, heading=scope.heading or name)

    def _name(self, definition: SgNode) -> str | None:
        return next(iter(self._definitions.names(definition)), None)

    def _label(self, block: Block, definition: SgNode, parent: SgNode, scope: _Scope) -> None:
        """Gives a block its role, its names and its owner."""
        # The items of a large literal or call are statements of their own, not part of the header before them.
        is_item = parent.kind() in self._kinds.lists or parent.kind() == "ERROR"
        if scope.heading is not None and not is_item:
            block.role = "header"
            block.names = (scope.heading,) if scope.heading else ()
        elif self._definitions.is_function(definition):
            block.role = "function"
            block.names = self._definitions.names(definition)
            block.owner = self._definitions.owner(definition) or scope.owner
        elif scope.heading:
            block.owner = scope.inner_owner
        elif not scope.inside_function and not self._is_mention(definition, parent):
            block.names = self._definitions.names(definition)
            block.owner = self._definitions.owner(definition) or scope.owner

    def _is_mention(self, node: SgNode, parent: SgNode) -> bool:
        """A name that stands alone defines something only in a body, as an enum's member does."""
        return node.kind() in self._kinds.identifiers and parent.kind() not in self._kinds.bodies

    def _add(self, block: Block, kind: str) -> None:
        leading = kind in self._kinds.leading
        if not self._blocks or not self._continues_last(block, kind):
            self._blocks.append(block)
            self._leading = leading
            return
        last = self._blocks[-1]
        if self._leading:
            last.role, last.owner = block.role, block.owner
        _extend(last, block)
        self._leading = self._leading and leading

    def _continues_last(self, block: Block, kind: str) -> bool:
        last = self._blocks[-1]
        if block.line <= last.end_line or kind in self._kinds.trailing:
            return True
        same_header = last.role == block.role == "header" and last.symbol == block.symbol
        return block.line == last.end_line + 1 and (self._leading or same_header)

    def _with_clauses_joined(self) -> list[Block]:
        joined = self._blocks[:1]
        for block in self._blocks[1:]:
            last = joined[-1]
            same_function = last.role == block.role == "function" and last.symbol == block.symbol
            if same_function and self._size(last.line, block.end_line) <= 2 * MAX_BLOCK_SIZE:
                _extend(last, block)
            else:
                joined.append(block)
        return joined

    def _bounded(self, block: Block) -> list[Block]:
        """Splits into lines a huge block that has no structure to split at, such as a string or comment."""
        if self._size(block.line, block.end_line) <= 4 * MAX_BLOCK_SIZE:
            return [block]
        return _line_blocks(self._source, range(block.line, block.end_line + 1), block.symbol)

    def _size(self, first: int, last: int) -> int:
        return self._source.offset(last) - self._source.offset(first)


def _extend(block: Block, following: Block) -> None:
    block.names += tuple(name for name in following.names if name not in block.names)
    block.end_line = max(block.end_line, following.end_line)
    block.nodes += following.nodes


def _line_blocks(source: Source, numbers: Iterable[int], owner: str = "") -> list[Block]:
    return [Block(at, at, owner=owner) for at in numbers if source.line(at).strip()]


def _with_gaps_filled(source: Source, blocks: list[Block]) -> list[Block]:
    """Adds a block for each line that no node holds: a template's markup, or a comment that the grammar skips."""
    filled = []
    done = 0
    for block in blocks:
        filled += [*_line_blocks(source, range(done + 1, block.line)), block]
        done = block.end_line
    return filled + _line_blocks(source, range(done + 1, source.line_count + 1))


def _is_large(node: SgNode) -> bool:
    span = node.range()
    if span.end.index - span.start.index <= MAX_BLOCK_SIZE or "string" in node.kind() or node.is_leaf():
        return False
    return len("".join(node.text().split())) > MAX_BLOCK_SIZE
