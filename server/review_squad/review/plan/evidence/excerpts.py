"""The part of a definition or a caller that is worth showing, as whole statements within a budget."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from review_squad.repo.source import Source
from review_squad.syntax.extents import Definition, function_blocks, index_of
from review_squad.syntax.outline import Block, outline_of, shape_of
from review_squad.syntax.shape import Statement
from review_squad.syntax.symbols import Reference

# Sizes count the characters of tokens, which layout cannot change. 100 are about 40 of a model's tokens.
DEFINITION_BUDGET = 900
REFERENCE_BUDGET = 380
_TO_FINISH = 1.6  # a function is shown whole if it is within this many times its budget
_MAX_FIRST_STATEMENT = 1800
_MAX_MEMBERS = 40
_BLOCKS_AROUND = 12  # of a large function, on each side of a reference
_STATEMENTS_AROUND = 2
_MAX_RESULT_USES = 4
_MAX_BRANCH = 12  # statements
_LONE_BRACE = re.compile(r"\s*[{}];?\s*")


@dataclass(frozen=True)
class Excerpt:
    source: Source
    statements: tuple[Statement, ...]
    worth: float = field(default=1.0, compare=False)  # from 0 to 1: a request shows those of most worth that fit

    def __bool__(self) -> bool:
        return bool(self.statements)

    @property
    def size(self) -> int:
        return sum(statement.size for statement in self.statements)

    @cached_property
    def lines(self) -> set[int]:
        """Those of its statements, and of the lone braces that follow them."""
        lines: set[int] = set()
        for each in self.statements:
            last = each.end_line
            while last < self.source.line_count and _LONE_BRACE.fullmatch(self.source.line(last + 1)):
                last += 1
            lines.update(range(each.line, last + 1))
        return lines


def definition_excerpt(definition: Definition, budget: int = DEFINITION_BUDGET) -> Excerpt:
    """A function from its top; a class as its header, fields and constructor."""
    source, block = definition.source, definition.block
    blocks = function_blocks(source, block)
    if blocks[0].line != block.line:  # a function inside a large one
        blocks = [block]
    elif block.role == "header" and len(blocks) == 1 and source.language:
        constructors = source.language.names.constructors | set(block.names)
        members = outline_of(source).members.get(block.symbol, [])[:_MAX_MEMBERS]
        blocks = [block, *(each for each in members if each.role == "statement" or constructors & set(each.names))]
    most = int(budget * _TO_FINISH)
    statements = _first_statements(source, blocks, most)
    head = head_of(statements, block)
    # Comments above a definition come after its first statements, so that a long one leaves room for the code.
    above = list(_within(reversed(statements[:head]), budget // 3))
    if definition.is_function and sum(each.size for each in statements[head:]) <= most:
        return Excerpt(source, (*above, *statements[head:]))
    return Excerpt(source, _within([*statements[head : head + 4], *above, *statements[head + 4 :]], budget))


def reference_excerpt(
    reference: Reference, budget: int = REFERENCE_BUDGET, around: int = _STATEMENTS_AROUND
) -> Excerpt:
    """The use, its function's head, the conditions around it, what depends on its result, and its neighbours.

    It is empty if only a comment names the symbol.
    """
    source = reference.source
    statements = statements_around(source, reference.block)
    on_line = (at for at, each in enumerate(statements) if each.line <= reference.line <= each.end_line)
    at = next((at for at in on_line if statements[at].role != "prose"), None)
    if at is None:
        return Excerpt(source, ())
    head = head_of(statements, function_blocks(source, reference.block)[0])
    nearby = range(max(head, at - around), at + around + 2)  # what follows a use says more than what precedes it
    outwards = sorted(nearby, key=lambda index: abs(index - at - 0.75))
    order = [at, at + 1, *_conditions(source, statements, at), *_result_uses(statements, at, reference.name)]
    order += [*_branch(source, statements, at), *outwards]
    ranked = (statements[index] for index in dict.fromkeys(order) if index < len(statements) and index != head)
    # The head is not counted, or a long signature would leave no room for the code.
    chosen = (*_within(ranked, budget), *_within([statements[head]], _MAX_FIRST_STATEMENT))
    return Excerpt(source, chosen)


def statements_around(source: Source, block: Block) -> list[Statement]:
    """Those of `block`, and in a large function also those of its head and of the blocks nearby."""
    blocks = function_blocks(source, block)
    at = index_of(block, blocks)
    near = [blocks[0], *blocks[max(1, at - _BLOCKS_AROUND) : at + _BLOCKS_AROUND + 1]]
    return [statement for each in near for statement in shape_of(source, each).statements]


def head_of(statements: Sequence[Statement], block: Block) -> int:
    """The index of the statement that names what `block` defines."""
    named = (at for at, each in enumerate(statements) if any(use.name in block.names for use in each.uses))
    return next(named, 0)


def _first_statements(source: Source, blocks: Sequence[Block], budget: int) -> list[Statement]:
    """Reads blocks until their code exceeds `budget`."""
    statements: list[Statement] = []
    for block in blocks:
        shape = shape_of(source, block)
        statements += shape.statements
        budget -= sum(each.size for each in shape.statements if each.role != "prose")
        if budget < 0:
            break
    return statements


def _conditions(source: Source, statements: Sequence[Statement], at: int) -> Iterator[int]:
    """The heads of the branches and loops around a statement, the innermost first."""
    depth = _indentation(source, statements[at])
    for index in range(at - 1, -1, -1):
        if statements[index].role != "prose" and _indentation(source, statements[index]) < depth:
            depth = _indentation(source, statements[index])
            yield index


def _branch(source: Source, statements: Sequence[Statement], at: int) -> Iterator[int]:
    """The first statements of the branch or loop that a statement heads, if it heads one."""
    depth = _indentation(source, statements[at])
    following = range(at + 1, min(at + 1 + _MAX_BRANCH, len(statements)))
    return takewhile(lambda index: _indentation(source, statements[index]) > depth, following)


def _indentation(source: Source, statement: Statement) -> int:
    line = source.line(statement.line)
    return len(line) - len(line.lstrip())


def _result_uses(statements: Sequence[Statement], at: int, name: str) -> list[int]:
    """The later statements that use the variables which stand before the call, as those that take its result do."""
    uses = statements[at].uses
    call = next((index for index, use in enumerate(uses) if use.name == name), 0)
    receivers = {use.qualifier for use in uses}
    variables = {use.name for use in uses[:call] if not use.called} - receivers
    later = range(at + 1, len(statements))
    using = [index for index in later if any(use.name in variables for use in statements[index].uses)]
    return using[:_MAX_RESULT_USES]


def _within(ranked: Iterable[Statement], budget: int) -> tuple[Statement, ...]:
    """As many as fit. The first may go over the budget, as nothing else makes sense without it."""
    chosen: list[Statement] = []
    for statement in ranked:
        if statement.size > (budget if chosen else max(budget, _MAX_FIRST_STATEMENT)):
            if chosen and statement.role == "prose":
                continue
            break
        chosen.append(statement)
        budget -= statement.size
    return tuple(chosen)
