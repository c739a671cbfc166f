"""The work that every process of the product would repeat, done once before they are forked."""

import gc
import importlib
import os
import pkgutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partialmethod
from pathlib import Path


def preload():
    gc.disable()
    import_everything()
    review_once()
    reset_process_state()
    prepare_protocol()
    gc.collect()
    gc.freeze()  # a collection in a fork would copy every page
    gc.enable()


def import_everything():
    import review_squad

    for module in pkgutil.walk_packages(review_squad.__path__, "review_squad."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def review_once():
    """Has the libraries do what they put off until first use: imports, schemas, patterns and templates."""
    from review_squad import prompts
    from support.brains import marks
    from support.model import ScriptedModel
    from support.repo import Repo, configure, isolated_environment

    templates = prompts._environment()
    for name in templates.list_templates(["md"]):
        templates.get_template(name)
    with tempfile.TemporaryDirectory() as folder, ScriptedModel(marks) as model:
        variables = isolated_environment(Path(folder))
        os.environ.clear()
        os.environ.update(variables)
        configure(model)
        repo = Repo(Path(folder, "project"))
        repo.write("app.py", "def total():\n    return bug(1)\n")
        repo.review()


def reset_process_state():
    """Forgets what the review left that is true of this process alone."""
    from review_squad.repo.parse_cache import _cache_in
    from review_squad.store.owners import this_process

    this_process.cache_clear()
    _cache_in.cache_clear()  # an SQLite connection must not cross a fork
    # A fork has none of our threads, so a pool that counted on an idle one would never do its work.
    gc.unfreeze()  # the product freezes its imports, which hides them from `get_objects`
    for pool in gc.get_objects():
        if type(pool) is ThreadPoolExecutor:
            pool.shutdown()
            pool.__init__(pool._max_workers)


def prepare_protocol():
    """pygls compiles a function for each type of message. Every server gets a converter that has those of the start."""
    from lsprotocol import types
    from pygls.lsp.server import LanguageServer
    from pygls.protocol import default_converter

    converter = default_converter()
    converter.get_structure_hook(types.InitializeRequest)
    for kind in vars(types).values():
        if isinstance(kind, type) and "Capabilities" in kind.__name__:
            converter.get_structure_hook(kind)
    converter.get_unstructure_hook(types.InitializeResult)
    LanguageServer.__init__ = partialmethod(LanguageServer.__init__, converter_factory=lambda: converter)
