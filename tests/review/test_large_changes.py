"""A large change is sent batch by batch, while the evidence for the rest is still being gathered."""

import asyncio
import threading
from unittest.mock import patch

import pytest

from review_squad.domain.request import ReviewRequest
from review_squad.domain.scope import Scope
from review_squad.review import pipeline
from review_squad.review.run import schedule
from review_squad.service.reviews import review as service
from review_squad.service.workspace import Workspace
from support import brains
from support.repo import configure

FILES = 120
REQUEST = ReviewRequest(Scope(), only=("correctness", "security"))


@pytest.fixture(autouse=True)
def large_change(repo):
    repo.commit({"base.py": "".join(f"def helper_{n}():\n    return 'evidence {n}'\n\n\n" for n in range(FILES))})
    for n in range(FILES):
        text = f"from base import helper_{n}\n\n\ndef work_{n}():\n    print('{'dull ' * 250}')\n"
        repo.write(f"part_{n:03}.py", f"{text}    return {'bug' if n in (0, 119) else 'str'}(helper_{n}())\n")


def test_each_unit_is_sent_once_with_its_evidence_and_the_first_before_the_last_is_ready(repo, model, monkeypatch):
    asked, add_evidence = threading.Event(), schedule.add_evidence

    def last_waits(symbols, items, *more):
        assert all(item.unit.path != "part_119.py" for item in items) or asked.wait(30)
        add_evidence(symbols, items, *more)

    monkeypatch.setattr(schedule, "add_evidence", last_waits)
    model.brain = lambda request: asked.set() or brains.marks(request)

    assert repo.review("--only", "correctness").places == ["part_000.py:6", "part_119.py:6"]
    for n in range(FILES):
        [request] = [each for each in model.requests if f"def work_{n}()" in each.text]
        assert f"'evidence {n}'" in request.text and "<map>" in request.text

    before = len(model.requests)
    repo.edit("part_100.py", "return str", "return bug")
    assert len(repo.review("--only", "correctness").places) == 3
    assert len(model.requests) == before + 1


def test_its_whole_price_is_asked_about_before_anything_is_sent(repo, model):
    last_files_only = {"model": "gateway/costly", "paths": ["part_1*"]}  # the first batches have no known price
    configure(model, prices={"gateway/costly": {"input": 100, "output": 100}}, reviewers={"security": last_files_only})
    questions = []

    async def decline(question, _):
        questions.append(question)
        return False

    exact = asyncio.run(service.preview(Workspace.at(repo.root), REQUEST)).usd
    result = asyncio.run(service.review(Workspace.at(repo.root), REQUEST, decline).run())

    [question] = questions
    assert 0.9 * exact < float(question.rpartition("$")[2].rstrip(".")) < 1.1 * exact
    assert not model.requests and len([each for each in result.skipped if each.unread]) == FILES


async def test_equal_reviews_at_once_are_planned_once(repo, model):
    workspace = Workspace.at(repo.root)
    with patch.object(pipeline, "Schedule", wraps=pipeline.Schedule) as planned:
        results = await asyncio.gather(*(service.review(workspace, REQUEST).run() for _ in range(13)))
    assert planned.call_count == 1
    assert {(len(each.findings), each.incomplete) for each in results} == {(2, False)}
    assert not workspace.review_turns
