"""What a front end may do before its slow imports."""

from review_squad.models.libraries import lean_imports

__all__ = ["lean_imports"]
