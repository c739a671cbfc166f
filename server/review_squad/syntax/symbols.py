"""Finds what a name refers to, and what refers to a definition: by the receiver's type, or else by imports."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice

from review_squad.languages.schema import Language, Names
from review_squad.languages.table import all_languages, is_test
from review_squad.repo.snapshot import Snapshot
from review_squad.repo.source import Source
from review_squad.syntax.extents import Definition, block_at, function_blocks
from review_squad.syntax.imports import (
    ANYWHERE,
    imports_of,
    is_compound,
    module_of,
    reach_of,
    resembles,
    shared_folders,
)
from review_squad.syntax.outline import Block, outline_of
from review_squad.syntax.receivers import (
    Receiver,
    Step,
    assigned_values,
    declared_type,
    is_in_prose,
    looks_like_comment,
    receiver_before,
    word_offsets,
)
from review_squad.syntax.shape import Use
from review_squad.syntax.types import Type, Types
from review_squad.syntax.words import FileFinder, is_borrowed, is_own_code

FILES_PER_NAME = 6  # how many of the files that use a name are parsed
MENTIONS_PER_FILE = 60
_FILES_PER_METHOD = 4  # how many are parsed for its implementations
_CERTAIN = 100
_IMPORTED = 70
_NEAR = 25  # the least reach of a file that is imported, or in the same folder
_MAX_PROSE_LINE_CHARS = 400
_SCANS_BEFORE_INDEX = 300
_WORD = re.compile(r"\w+")
_BEFORE_FUNCTION_NAME = re.compile(r"(?!.*\b(?:if|for|while|switch|match)\b)[\w\s*&]*")
_AFTER_FUNCTION_NAME = re.compile(r"(?:: *(?:async )?(?:function ?)?)?\([^()]*\)[^;(){}]{0,80}\{")
# What collections, strings and streams are called with in most languages.
_LIBRARY_MEMBERS = frozenset(
    """add all any append apply at bind call catch clear clone close concat contains copy count decode delete each
    emit encode entries error exists extend fetch filter find first flush format get has includes index insert items
    iter join keys last len length load lock log map match merge next on open parse pop push put read reduce remove
    replace resolve reverse search send set shift size slice sort split start string strip test then trim update values
    wait write addeventlistener appendchild asbytes asmut asref asslice asstr containskey endswith foreach
    getattribute getkey getordefault getvalue hashcode indexof intoiter isempty isnone issome pushback pushstr
    lastindex removeeventlistener setattribute startswith toa tof toh toi tos tosym
    tolowercase toowned tostring touppercase unwrapor""".split()  # noqa: SIM905 (a list would take a line for each)
)


@dataclass(frozen=True)
class Reference:
    """A place where a name stands, other than in its definition or an import."""

    source: Source
    block: Block
    name: str  # as it is spelt there
    line: int
    receiver: Receiver = ()
    called: bool = False
    assigned: bool = False  # or, as a collection, changed
    marked: bool = False  # as a field, as in `@size`

    @property
    def use(self) -> Use:
        last = self.receiver[-1] if self.receiver else Step("")
        return Use(self.name, "?" if last.called else last.name, self.called)

    @cached_property
    def in_prose(self) -> bool:
        """Whether it is only a word of a comment or a message."""
        line, language = self.source.line(self.line), self.source.language
        if len(line) > _MAX_PROSE_LINE_CHARS or (language and language.embedded_code):  # a template quotes its code
            return looks_like_comment(line)
        return is_in_prose(line, self.name)


class Symbols:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.files = FileFinder(snapshot)
        self._by_name = cache(self._likeliest)
        self._references = cache(self._find_references)
        self._holder = cache(self._find_holder)
        self.types = Types(self.files, self._by_name)

    def definitions(self, source: Source, owner: str, use: Use) -> list[Definition]:
        """What `use`, inside the class `owner`, most likely refers to: at most two, or none if that is unclear.

        It goes by imports and names alone. `resolve` knows where the use stands, and so the type of its receiver.
        """
        return self._by_name(source, owner, use)

    def resolve(self, reference: Reference) -> list[Definition]:
        """What a reference refers to: at most two definitions, or none if that is unclear or in a library."""
        source, block = reference.source, reference.block
        if not source.language:
            return []
        if reference.receiver:
            kind = self.types.of(source, block, reference.receiver)
        else:
            kind = None if source.language.names.methods_need_receiver else self.types.enclosing(source, block)
        if kind and (members := self.types.members(kind, reference.name)):
            return _fullest(members)
        if not kind or not reference.receiver:
            return self._by_name(source, block.owner, reference.use)
        if not reference.called or not _is_telling(reference.name):
            return []
        # A library's type may only wrap ours, as a weak pointer does.
        found = self._by_name(source, block.owner, reference.use)
        return [each for each in found if kind.source or each.certainty >= _IMPORTED]

    def named(self, language: Language, name: str) -> list[Definition]:
        """Every definition of `name`, for a reader who will choose among them."""
        sources = self.files.read(self.files.defining(language, name)[:30])
        return [Definition(each, block) for each in sources for block in outline_of(each).definitions.get(name, [])]

    def references(
        self, source: Source, owner: str, name: str, *, tests: bool, files: int = FILES_PER_NAME
    ) -> list[Reference]:
        """The uses, in tests or in other code, of the `name` which `source` defines or used to define."""
        return self._references(source, owner, name, tests, files)

    def unlisted_definitions(self, call: Reference) -> list[Reference]:
        """The heads of the few functions of this name that no outline lists, such as an object literal's methods."""
        language = call.source.language
        paths = self.files.defining(language, call.name) if language and _is_telling(call.name) else []
        paths = [call.source.path] if call.source.path in paths else [each for each in paths if is_own_code(each)]
        sources = self.files.read(paths if len(paths) <= 2 else [])
        unlisted = (each for each in sources if call.name not in outline_of(each).definitions)
        return [each for source in unlisted for each in mentions_in(source, call.name) if _heads_function(each)][:2]

    def likely_users(
        self, source: Source, owner: str, name: str, *, tests: bool, files: int = FILES_PER_NAME
    ) -> list[Source]:
        """A few files that mention `name`: `source`, then those that name its module or class, then the nearest."""
        assert source.language
        paths = [path for path in self.files.mentioning(source.language, name) if is_test(path) == tests]
        if not is_borrowed(source.path):
            paths = [path for path in paths if not is_borrowed(path)]
        words = (module_of(source.path)[-1], owner.rpartition(".")[2])
        hints = [set(self.files.mentioning(source.language, word)) for word in words if word]

        def distance(path: str) -> tuple[bool, bool, int, int]:
            hinted = sum(path in each for each in hints)
            return path != source.path, not is_test_of(path, source), -hinted, -shared_folders(path, source.path)

        return self.files.read(sorted(paths, key=distance)[:files])

    def sharing_field(self, field: Reference, most_files: int) -> list[Reference]:
        """The mentions of the field, global or constant that `field` names. Empty if it names something else.

        They come from its own file and that of its type, and from the nearest `most_files`, unless far more have it.
        """
        source, language = field.source, field.source.language
        definitions = self.resolve(field)
        is_member = bool(field.receiver) or field.marked
        if not language or any(each.is_function or each.is_type for each in definitions):
            return []
        kind = self.types.of(source, field.block, field.receiver)
        is_foreign = not kind.source if kind else field.use.qualifier in imports_of(source).by_word
        if not definitions and (is_foreign or not is_member):
            return []
        homes = [each.source for each in definitions] or ([kind.source] if kind and kind.source else [])
        paths = set(self.files.own_code_mentioning(language, field.name))
        if not is_compound(field.name) or len(paths) > most_files:
            # Only files that also name its type, or the field that holds it, as `limits` in `job.limits.size`.
            holders = [step.name for step in field.receiver[1:][-1:]] or ([kind.name] if kind else [])
            paths &= {path for holder in holders for path in self.files.mentioning(language, holder)}
        nearest = sorted(paths, key=lambda path: (-shared_folders(path, source.path), path))
        others = self.files.read(nearest[:most_files]) if len(paths) <= 3 * most_files else []
        others.sort(key=lambda each: (not _assigns(each, field.name), -shared_folders(each.path, source.path)))
        users = {each.path: each for each in (source, *homes, *others[:FILES_PER_NAME])}
        mentions = (each for user in users.values() for each in mentions_in(user, field.name))
        holder = self._holder(field)
        return [each for each in mentions if not each.called and self._is_same_field(each, field, holder)]

    def implementations(self, method: Definition, name: str) -> list[Definition]:
        """A few methods that override or implement `method`, from the nearest files."""
        source, language = method.source, method.source.language
        if not language:
            return []
        paths = {path for path in self.files.defining(language, name) if not is_test(path)}
        base = self.types.enclosing(source, method.block)
        is_implicit = language.names.implicit_interfaces and method.is_type
        if base and not language.names.implicit_interfaces:
            paths &= set(self.files.mentioning(language, base.name))
        elif not is_implicit or len(paths) > FILES_PER_NAME:
            return []
        found = []
        nearest = sorted(paths, key=lambda path: (path != source.path, -shared_folders(path, source.path), path))
        for other in self.files.read(nearest[:_FILES_PER_METHOD]):
            for block in outline_of(other).definitions.get(name, []):
                kind = self.types.enclosing(other, block)
                if kind and (is_implicit or base in self.types.ancestry(kind)[1:]):
                    found.append(Definition(other, block))
        return found

    def interfaces_with(self, language: Language, name: str) -> list[Definition]:
        """The one or two interfaces that list the method `name`, where a type need not name those that it meets."""
        if len(self.files.defining(language, name)) > FILES_PER_NAME:
            return []
        found = [each for each in self.named(language, name) if name in each.block.names[1:] and each.is_type]
        return found if len(found) <= 2 else []

    def holding(self, language: Language, key: str) -> list[Reference]:
        """Where else the string `key` stands, in code or resources, unless it is too common to mean anything."""
        resources = next(each for each in all_languages().values() if each.names.family == "resources")
        paths: set[str] = set()
        for each in (language, resources):
            paths |= set.intersection(*(set(self.files.mentioning(each, word)) for word in re.findall(r"\w+", key)))
        candidates = [path for path in sorted(paths) if not is_test(path)]
        found = []
        for source in self.files.read(candidates if len(candidates) <= FILES_PER_NAME else []):
            lines = (source.position(at)[0] for at in islice(word_offsets(source.text, key), 3))
            found += [Reference(source, block, key, line) for line in lines if (block := block_at(source, line))]
        return found

    def _is_same_field(self, mention: Reference, field: Reference, other: Type | None) -> bool:
        """A name of several words is taken to be the same field, unless its holder and `other` are known to differ."""
        if other and mention.assigned and not mention.receiver and self._holder(mention) == other:
            return True  # a method of the type gives the name a value, on the way to making an instance
        if is_local(mention):
            return False
        types, one = self.types, self._holder(mention)
        if not (mention.receiver or field.receiver):
            return mention.marked == field.marked and (one == other or is_compound(field.name))
        if one and other and mention.receiver and field.receiver:
            return one in types.ancestry(other) or other in types.ancestry(one)
        if one and one == other and mention.source.language:  # a field may be named without its object
            return not mention.source.language.names.methods_need_receiver
        is_near = mention.source is field.source or len(field.receiver) > 1
        return (is_near and mention.receiver[-1:] == field.receiver[-1:]) or is_compound(field.name)

    def _find_holder(self, reference: Reference) -> Type | None:
        """The type of its receiver, or for a bare name the class that it stands in."""
        if reference.receiver:
            return self.types.of(reference.source, reference.block, reference.receiver)
        return self.types.enclosing(reference.source, reference.block)

    def _find_references(self, source: Source, owner: str, name: str, tests: bool, files: int) -> list[Reference]:
        users = self.likely_users(source, owner, name, tests=tests, files=files)
        return [each for user in users for each in mentions_in(user, name) if self._means(each, source, owner)]

    def _means(self, reference: Reference, source: Source, owner: str) -> bool:
        user = reference.source
        if found := self.resolve(reference):
            homes = [each for each in found if each.block.owner == owner]
            return any(each.source.path == source.path or _announces(each, source, reference.name) for each in homes)
        if reference.receiver and (kind := self.types.of(user, reference.block, reference.receiver)):
            return any(each.name == owner.rpartition(".")[2] for each in self.types.ancestry(kind))
        if reference.name in outline_of(source).definitions:
            assert source.language
            is_rare = _is_telling(reference.name) and len(self.files.defining(source.language, reference.name)) <= 2
            return bool(owner and reference.receiver) and (is_rare or is_test_of(user.path, source))
        # Its definition was deleted.
        return user.path == source.path or reach_of(user, source.path, reference.use, 1) >= _NEAR

    def _likeliest(self, source: Source, owner: str, use: Use) -> list[Definition]:
        found = [each for each in self._candidates(source, owner, use) if each.certainty > 0]
        best = max((each.certainty for each in found), default=0)
        found = [each for each in found if each.certainty == best]
        return _fullest(found) if best >= 40 or len(found) <= 2 else []

    def _candidates(self, source: Source, owner: str, use: Use) -> Iterator[Definition]:
        imported = imports_of(source).lines  # `const { name } = require(...)` defines nothing
        own = [block for block in _blocks_named(source, use.name, use) if block.end_line not in imported]
        local = [Definition(source, block, _local_certainty(source, block, owner, use)) for block in own]
        yield from local
        name = _foreign_name(source, use)
        if not name or not source.language or any(each.certainty >= _CERTAIN for each in local):
            return
        paths = [path for path in self.files.defining(source.language, name) if path != source.path]
        paths = [path for path in paths if is_test(source.path) or not is_test(path)]
        if not is_borrowed(source.path):
            paths = [path for path in paths if not is_borrowed(path) or _takes_from_library(source, path, use)]
        if _is_bare_member(source, use):  # only a class that the receiver is named after can be meant
            paths = [path for path in paths if resembles(use.qualifier, module_of(path)[-1]) or len(paths) <= 2]
        ranked = sorted(((reach_of(source, path, use, len(paths)), path) for path in paths), reverse=True)
        for reach, path in ranked[:4]:
            if reach > 0 and reach + 30 >= ranked[0][0] and (other := self.snapshot.get(path)):
                for block in _blocks_named(other, name, use):
                    certainty = _foreign_certainty(source, Definition(other, block), use, reach, len(paths))
                    is_class = block.role == "header" or _declares_type(Definition(other, block))
                    yield Definition(other, block, certainty + 1 if certainty and is_class else certainty)


class _WordFinder:
    """Scans a text for each word that it is asked for, until that has cost about as much as listing all its words."""

    def __init__(self, text: str) -> None:
        self._text, self._scans = text, 0

    def offsets(self, word: str) -> list[int]:
        self._scans += 1
        if self._scans > _SCANS_BEFORE_INDEX and _WORD.fullmatch(word):
            return self._index.get(word, [])[:MENTIONS_PER_FILE]
        return list(islice(word_offsets(self._text, word), MENTIONS_PER_FILE))

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for found in _WORD.finditer(self._text):
            index[found[0]].append(found.start())
        return index


@lru_cache(maxsize=32)
def _word_finder(source: Source) -> _WordFinder:
    return _WordFinder(source.text)


def offsets_in(source: Source, word: str) -> list[int]:
    """Where a word stands in a file, up to MENTIONS_PER_FILE times."""
    return _word_finder(source).offsets(word)


def _mention_offsets(source: Source, name: str) -> list[tuple[str, int]]:
    spellings = [name, *(alias for alias, real in imports_of(source).aliases.items() if real == name != alias)]
    return [(each, at) for each in spellings for at in offsets_in(source, each)]


@lru_cache(maxsize=256)
def mentions_in(source: Source, name: str) -> list[Reference]:
    """Where a file names `name`. It goes by the text, which is far quicker than the tree, so comments count too."""
    found = []
    declaring = set()
    for spelling, at in _mention_offsets(source, name) if source.language else ():
        line = source.position(at)[0]
        block = block_at(source, line)
        if not block or line in imports_of(source).lines:
            continue
        if name in block.names and block not in declaring and not looks_like_comment(source.line(line)):
            declaring.add(block)  # the first mention there is the definition itself
        else:
            found.append(reference_at(source, block, spelling, at))
    return found


def reference_at(source: Source, block: Block, name: str, offset: int) -> Reference:
    assert source.language
    names = source.language.names
    after = source.text[offset + len(name) : offset + len(name) + 80]
    receiver = receiver_before(names, source.text, offset)
    called, assigned = bool(re.match(names.call, after)), bool(_write_pattern(names).match(after))
    marked = offset > 0 and source.text[offset - 1] in names.field_marks
    return Reference(source, block, name, source.position(offset)[0], receiver, called, assigned, marked)


def is_local(reference: Reference) -> bool:
    """Whether a bare name is a parameter or a local variable of the function that it stands in."""
    source = reference.source
    blocks = function_blocks(source, reference.block)
    is_in_function = len(blocks) > 1 or reference.block.role == "function"
    if reference.receiver or reference.marked or not is_in_function or not source.language:
        return False
    if reference.name in outline_of(source).definitions and source.language.names.methods_need_receiver:
        return False
    return _declares(source, blocks[0].line, blocks[-1].end_line, reference.name)


@lru_cache(maxsize=256)
def _assigns(source: Source, name: str) -> bool:
    if not source.language:
        return False
    write = _write_pattern(source.language.names)
    return any(write.match(source.text, at + len(name)) for at in word_offsets(source.text, name))


@cache
def _write_pattern(names: Names) -> re.Pattern[str]:
    return re.compile(f"{names.assignment}|{names.mutation}")


@lru_cache(maxsize=1024)
def _declares(source: Source, first: int, last: int, name: str) -> bool:
    assert source.language
    names, text = source.language.names, source.lines(first, last)
    if declared_type(names, text, name):
        return True
    return names.assignment_declares and any(True for _ in assigned_values(names, text, name))


def _heads_function(mention: Reference) -> bool:
    """Whether only words stand before the name on its line, and parameters and a brace after it."""
    before, _, after = mention.source.lines(mention.line, mention.line + 3).partition(mention.name)
    return bool(_BEFORE_FUNCTION_NAME.fullmatch(before) and _AFTER_FUNCTION_NAME.match(after))


def _announces(declaration: Definition, source: Source, name: str) -> bool:
    """Whether this is only a prototype of the function `name` in `source`, as in a header."""
    is_function = any(Definition(source, each).is_function for each in outline_of(source).definitions.get(name, []))
    is_bare = declaration.block.role == "statement" and "=" not in declaration.text and not declaration.is_type
    return is_function and is_bare and is_compound(name)


def _blocks_named(source: Source, name: str, use: Use) -> list[Block]:
    """A constructor may have its class's name, but is meant only by a call."""
    blocks = outline_of(source).definitions.get(name, [])
    return [each for each in blocks if use.called or each.role != "function" or each.owner.rpartition(".")[2] != name]


def _fullest(definitions: list[Definition]) -> list[Definition]:
    """The two with the most words, as an overload's stub says little. Prototypes count only if there is no body.

    A type's own declaration goes before the blocks that only add methods to it.
    """
    if len(definitions) == 1:
        return definitions
    with_body = [each for each in definitions if each.block.role != "statement"]
    definitions = list(filter(_declares_type, definitions)) or with_body or definitions
    return sorted(definitions, key=lambda each: -len(re.findall(r"\w+", each.text)))[:2]


def _declares_type(definition: Definition) -> bool:
    """Whether it lists a type's fields or cases, in a language where the methods may stand elsewhere."""
    language = definition.source.language
    if not language or not language.names.methods_apart or len(definition.block.names) > 1 or definition.is_function:
        return False
    return "{" in definition.text and bool(re.search(language.names.type_definition, definition.text, re.MULTILINE))


def is_test_of(path: str, source: Source) -> bool:
    """Whether `path` is a test file that is named after `source`."""
    stem, tested = (module_of(each)[-1].replace("_", "").lower() for each in (path, source.path))
    return is_test(path) and tested in stem


def _foreign_name(source: Source, use: Use) -> str | None:
    """The name to look for in other files, or None where the language or the use rules that out."""
    imports = imports_of(source)
    if not source.language:
        return None
    if use.qualifier:
        return use.name
    if use.name in imports.by_word:
        return imports.aliases.get(use.name, use.name)
    is_local_variable = use.name.islower() and not use.called and not is_compound(use.name)
    lacks_import = source.language.names.needs_import and not imports.wildcard
    return None if is_local_variable or lacks_import or use.name in outline_of(source).definitions else use.name


def _takes_from_library(user: Source, path: str, use: Use) -> bool:
    """Whether `user` stands beside the vendored or generated file `path`, or imports it.

    Stubs of a library's types say nothing, and a bare constant is as a rule the standard library's, not its copy's.
    """
    if posixpath.dirname(path) == posixpath.dirname(user.path):
        return True
    if "/typeshed/" in f"/{path}" or (use.name.isupper() and not use.qualifier and not use.called):
        return False
    # The folder `go-isatty` is imported as `isatty`, and `yaml.v3` as `yaml`.
    names = (part.partition(".")[0].rpartition("-")[2] for part in module_of(path)[-2:])
    return any(name in imports_of(user).by_word for name in names)


def _is_bare_member(user: Source, use: Use) -> bool:
    """Whether this is a common member, such as `get` or `startsWith`, of an object whose type is unknown."""
    is_module = use.qualifier in imports_of(user).by_word
    return use.qualifier not in ("", ANYWHERE) and not is_module and not _is_telling(use.name)


def _is_telling(name: str) -> bool:
    """Whether a member's name alone says which is meant."""
    return is_compound(name) and not _is_library_member(name)


def _is_library_member(name: str) -> bool:
    return name.replace("_", "").lower() in _LIBRARY_MEMBERS


def _local_certainty(source: Source, block: Block, owner: str, use: Use) -> int:
    assert source.language
    if use.qualifier in source.language.names.self_words:
        return 110 if block.owner == owner else 45 if block.owner else 0
    if use.qualifier == ANYWHERE:
        return _CERTAIN + (block.owner == owner)
    if use.qualifier:
        is_member = block.owner or _belongs_to_unnamed(Definition(source, block), use.name)
        if use.qualifier in imports_of(source).by_word or not is_member:
            return 0
        if resembles(use.qualifier, block.owner):
            return _CERTAIN
        return 0 if _is_bare_member(source, use) else 55 if block.owner == owner else 52
    if source.language.names.needs_import:
        is_in_scope = block.inside_function and f"{owner}.".startswith(f"{block.owner}.")
        return 0 if block.owner and not is_in_scope else _CERTAIN
    return 110 if block.owner == owner else _CERTAIN


def _belongs_to_unnamed(definition: Definition, name: str) -> bool:
    """Whether it is a method with no class that we can name: one of a class expression, or `Job.prototype.run = …`."""
    return (definition.is_function and definition.text[:1].isspace()) or f".{name} = " in definition.text


def _foreign_certainty(user: Source, found: Definition, use: Use, reach: int, namesakes: int) -> int:
    """A bare name is no method where methods need an object, and an object's member is no top-level function."""
    assert user.language
    names, imports, block = user.language.names, imports_of(user), found.block
    if block.owner and not use.qualifier:
        is_field = block.role == "statement" and use.name[:1].islower() and use.name not in imports.by_word
        is_strangers = reach < _NEAR and not is_compound(use.name)  # as a test's `allow` is not some class's method
        if names.methods_need_receiver or is_field or is_strangers:
            return 0
    is_member = use.qualifier not in ("", ANYWHERE) and use.qualifier not in imports.by_word
    is_top_level = not block.owner and not _belongs_to_unnamed(found, use.name)
    if is_top_level and ((is_member and names.needs_import) or (block.role == "function" and use.qualifier == "?")):
        return 0
    owner = block.owner.rpartition(".")[2]
    if owner and resembles(use.qualifier, owner):
        return reach + 30
    if owner and use.qualifier[:1].isupper() and use.qualifier in imports.by_word and not use.qualifier.isupper():
        return 0  # `Stream::with_size` is not another type's `with_size`
    if _is_bare_member(user, use):
        is_only_choice = namesakes == 1 and use.called and not _is_library_member(use.name)
        return reach if is_only_choice and owner and owner in user.text else 0
    return reach + (8 if owner and owner in imports.by_word else 0)
