"""The second process only saves time: a review sends the same with it, and nothing that has changed since."""

import sqlite3
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest

from review_squad.domain.scope import Scope
from review_squad.repo.parse_cache import parse_cache
from review_squad.review.plan.second_process import launch
from review_squad.review.plan.second_process.control import begin_ahead
from review_squad.service.workspace import Workspace
from support.waiting import eventually

RATES = "def fetch_rate(code):\n    return lookup(code)\n"


@pytest.fixture(autouse=True)
def change(repo, model):
    repo.commit({"rates.py": RATES, "app.py": "from rates import fetch_rate\n", "hidden/a.py": "private_word = 1\n"})
    repo.commit({".review-squad.yaml": "ignore: [hidden/]"})
    repo.write("app.py", "from rates import fetch_rate\n\n\ndef total(code):\n    return fetch_rate(code) * 2\n")


def sent(repo):
    with patch.object(launch, "has_core_to_spare", return_value=False):
        return repo.run("review", "--dry-run").out


@contextmanager
def planned_ahead(repo):
    with patch.object(launch, "has_core_to_spare", return_value=True), launch.standby():
        second = begin_ahead(Workspace.at(repo.root).snapshot(), Scope())
        eventually(lambda: not second.is_running)
        yield


def test_the_review_parses_and_gathers_nothing_that_it_has(repo):
    with (
        planned_ahead(repo),
        patch("review_squad.syntax.trees.SgRoot", side_effect=AssertionError("parsed again")),
        patch("review_squad.review.plan.planning.gather", side_effect=AssertionError("gathered again")),
    ):
        with_it = sent(repo)

    assert "return lookup(code)" in with_it
    assert with_it == sent(repo)
    with closing(sqlite3.connect(parse_cache().path)) as database:
        assert not database.execute("SELECT 1 FROM entries WHERE instr(value, ?)", [b"hidden/a.py"]).fetchall()


def test_a_caller_that_is_written_afterwards_is_shown(repo):
    with planned_ahead(repo):
        repo.write("bill.py", "from app import total\n\n\ndef bill(code):\n    return total(code)\n")
        repo.git("add", "bill.py")
        repo.git("commit", "-m", "Add a caller")
        assert "return total(code)" in sent(repo)


def test_a_file_that_has_become_private_is_not_shown(repo):
    with planned_ahead(repo):
        repo.write(".git/info/attributes", "rates.py filter=git-crypt\n")
        assert "return lookup(code)" not in sent(repo)
