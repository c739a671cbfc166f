"""Makes `from … import …` lazy inside pydantic-ai and the SDKs, as Python 3.15 can by itself.

They import every type and resource of every API, thousands of modules, where a request needs a few. Here such a name
is imported when code first reads it, and is then an ordinary global. Nothing depends on how a library is laid out.

One thing differs: until then the name is not in `vars(module)`, where `typing.get_type_hints` looks for the annotations
of a plain class. It does find those of a function or a TypedDict, and pydantic finds those of its models.
"""

import builtins
import sys
from collections import ChainMap, defaultdict
from collections.abc import Iterator, MutableMapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any, ForwardRef, NamedTuple

_LIBRARIES = {"anthropic", "openai", "pydantic_ai", "pydantic_graph", "mcp", "mcp_types"}
# Imports from any other package stay as they are, since a library may be finding out whether it is installed.
_DEFERRABLE = _LIBRARIES | {"genai_prices", "griffe", "opentelemetry", "sse_starlette", "starlette"}


def import_lazily() -> None:
    """Applies to the modules that are not imported yet."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
        if sys.version_info >= (3, 14):
            _find_names_of_annotations()


def _find_names_of_annotations() -> None:
    """From 3.14 on, an annotation that is a single name is looked up without asking its module's own builtins."""
    plain_evaluate = vars(ForwardRef)["evaluate"]

    def evaluate(annotation: ForwardRef, *, globals: Any = None, **options: Any) -> Any:
        name, module = annotation.__forward_arg__, sys.modules.get(annotation.__forward_module__ or "")
        namespace = getattr(module, "__dict__", {}) if globals is None else globals
        own_builtins = namespace.get("__builtins__")
        if isinstance(own_builtins, _Builtins) and name in own_builtins.deferred and name not in namespace:
            globals = {**namespace, name: own_builtins[name]}
        return plain_evaluate(annotation, globals=globals, **options)

    setattr(ForwardRef, "evaluate", evaluate)  # noqa: B010 (earlier versions have no such attribute)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in _LIBRARIES else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        code = self.get_code(self.name)
        assert code
        exec(code, vars(module), _TopLevel(vars(module)))


class _Import(NamedTuple):
    """A name that is not imported yet."""

    module: str
    name: str


class _Builtins(dict[str, Any]):
    """One module's builtins. Python looks there for a global that is missing, which is when we import it."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(vars(builtins), __import__=self._import)
        self._namespace = namespace
        self.deferred: dict[str, _Import] = {}
        self._starred: list[str] = []  # the modules of `import *`

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        if fromlist and type(locals) is _TopLevel:
            module = resolve_name("." * level + name, globals["__package__"])
            # After `from .tool import tool`, a later import of the module would take the name.
            if module.partition(".")[0] in _DEFERRABLE and module.rpartition(".")[2] not in fromlist:
                if "*" in fromlist:
                    self._starred.insert(0, module)
                return SimpleNamespace(**{"__all__": ()} | {each: _Import(module, each) for each in fromlist})
        return builtins.__import__(name, globals, locals, fromlist, level)

    def __missing__(self, name: str) -> Any:
        origin = self.deferred.get(name) or self._from_star(name)
        if origin.module == self._namespace["__name__"]:  # `from . import submodule`
            value = import_module(f"{origin.module}.{origin.name}")
        else:
            value = getattr(import_module(origin.module), origin.name)
        self._namespace[name] = value
        return value

    def _from_star(self, name: str) -> _Import:
        for module in () if name.startswith("_") else self._starred:
            if hasattr(import_module(module), name):
                return _Import(module, name)
        raise KeyError(name)


class _Module(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__builtins__ = _Builtins(vars(self))

    def __getattr__(self, name: str) -> Any:
        if name in self.__builtins__.deferred:
            return self.__builtins__[name]
        # An import that is now deferred may have set this submodule.
        if "__path__" in vars(self) and PathFinder.find_spec(f"{self.__name__}.{name}", self.__path__):
            return import_module(f"{self.__name__}.{name}")
        try:
            return self.__builtins__.__missing__(name)
        except KeyError:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}") from None


class _TopLevel(MutableMapping[str, Any]):
    """What a module's own statements assign to. It passes all on to the module, but for the deferred imports."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._deferred: dict[str, _Import] = namespace["__builtins__"].deferred

    def __getitem__(self, name: str) -> Any:
        if name == "locals":  # the SDKs go through it to set `__module__` on all that they export
            return lambda: ChainMap(self._namespace, defaultdict(SimpleNamespace))
        return self._namespace[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if type(value) is _Import:
            self._namespace.pop(name, None)
            self._namespace["__builtins__"].pop(name, None)
            self._deferred[name] = value
        else:
            self._namespace[name] = value

    def __delitem__(self, name: str) -> None:
        self._deferred.pop(name, None)
        self._namespace.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._namespace)

    def __len__(self) -> int:
        return len(self._namespace)
