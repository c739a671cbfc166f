"""Imports the large libraries with as little work as they allow."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lean_imports() -> Iterator[None]:
    """What is imported inside builds its pydantic models at their first use, and is never searched for garbage."""
    gc.disable()
    from pydantic import BaseModel  # not at the top, as a command imports this module before all else

    from review_squad.models.lazy_packages import import_lazily

    import_lazily()
    BaseModel.model_config["defer_build"] = True  # each subclass copies it
    try:
        yield
    finally:
        BaseModel.model_config.pop("defer_build", None)
        gc.freeze()
        gc.enable()
