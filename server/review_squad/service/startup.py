"""What a front end may do before its slow imports. This module's own are quick."""

from review_squad.models.libraries import lean_imports
from review_squad.review.plan.second_process.launch import standby

__all__ = ["lean_imports", "standby"]
