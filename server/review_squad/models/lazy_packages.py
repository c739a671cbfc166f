"""Imports only the parts of pydantic-ai and the SDKs that are used.

Their `__init__` files import every type of every API, thousands of classes, where a request needs a few. So such a file
is not run: each name that it would import is imported at first use.
"""

import importlib
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

_LIBRARIES = ("pydantic_ai", "pydantic_graph", "openai", "anthropic")
# These have code of their own, but none that a request needs: logging, a default client, and what agents use.
_DEFERRED = (*_LIBRARIES, *(f"pydantic_ai.{name}" for name in ("agent", "capabilities", "models.openai")))
_FROM_IMPORT = re.compile(r"^(?:from |    from (?=\.))(\S+) import (?:\(([^)]*)\)|([^*\n]+)$)", re.MULTILINE)
_STAR_IMPORT = re.compile(r"^from (\S+) import \*", re.MULTILINE)
_IMPORTED_NAME = re.compile(r"(\w+)(?: as (\w+))?")
_COMMENT = re.compile(r"#.*")
_DOCSTRING_OR_ALL = re.compile(r'\A\s*""".*?"""|^__all__ = [(\[].*?[)\]]', re.MULTILINE | re.DOTALL)


def import_lazily() -> None:
    """Applies to the packages that are not imported yet."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in _LIBRARIES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PackageLoader(name, spec.loader.path)
        return spec


class _PackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        text = _COMMENT.sub("", Path(self.path).read_text("utf-8"))
        has_own_code = _DOCSTRING_OR_ALL.sub("", _FROM_IMPORT.sub("", text)).strip()
        if has_own_code and self.name not in _DEFERRED:
            super().exec_module(module)
            return
        self._module = module
        self._origins = {
            alias or name: (origin, name)
            for origin, in_brackets, on_one_line in _FROM_IMPORT.findall(text)
            for name, alias in _IMPORTED_NAME.findall(in_brackets or on_one_line)
        }
        self._starred = _STAR_IMPORT.findall(text)
        vars(module)["__getattr__"] = self._attribute
        if self.name == "pydantic_ai":  # each request asks for it
            vars(module)["__version__"] = version("pydantic-ai-slim")

    def _attribute(self, wanted: str) -> object:
        """Imports one name. For any that the file does not simply import, the whole file is run after all."""
        origin, name = self._origins.get(wanted, (".", wanted))
        if origin != ".":
            source = importlib.import_module(origin, self.name)
            value = getattr(source, name)
        elif PathFinder.find_spec(f"{self.name}.{name}", self._module.__path__):
            value = importlib.import_module(f".{name}", self.name)
        elif wanted.startswith("__") and wanted not in ("__all__", "__version__"):
            raise AttributeError(wanted)  # `inspect` and the like ask every module
        elif exporter := self._exporter(wanted):
            value = getattr(exporter, wanted)
        else:
            del self._module.__getattr__
            super().exec_module(self._module)
            value = getattr(self._module, wanted)
        setattr(self._module, wanted, value)
        return value

    def _exporter(self, name: str) -> ModuleType | None:
        """The module that a `*` would import this name from."""
        modules = (importlib.import_module(origin, self.name) for origin in self._starred)
        return next((each for each in modules if not name.startswith("_") and hasattr(each, name)), None)


_FINDER = _Finder()
