"""Imports the large libraries with as little work as they allow."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel

from review_squad.models.lazy_imports import import_lazily


@contextmanager
def lean_imports() -> Iterator[None]:
    """What is imported inside builds its pydantic models at their first use, and is never searched for garbage."""
    import_lazily()
    gc.disable()
    BaseModel.model_config["defer_build"] = True  # each subclass copies it
    try:
        yield
    finally:
        BaseModel.model_config.pop("defer_build", None)
        gc.freeze()
        gc.enable()
