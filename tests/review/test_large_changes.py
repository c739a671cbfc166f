"""A large change is sent batch by batch, while the rest is still being planned."""

import asyncio
import re
import threading
from unittest.mock import patch

import pytest

from review_squad.domain.request import ReviewRequest
from review_squad.domain.scope import Scope
from review_squad.review import pipeline
from review_squad.review.plan import planning
from review_squad.service.reviews import review as service
from review_squad.service.workspace import Workspace
from support import brains
from support.repo import configure

FILES = 160
LAST = "part_159.py"
REQUEST = ReviewRequest(Scope(), only=("correctness", "security"))


@pytest.fixture(autouse=True)
def large_change(repo):
    repo.commit({"base.py": "".join(f"def helper_{n}():\n    return 'evidence {n}'\n\n\n" for n in range(FILES))})
    for n in range(FILES):
        text = f"from base import helper_{n}\n\n\ndef work_{n}():\n    print('{'dull ' * 250}')\n"
        repo.write(f"part_{n:03}.py", f"{text}    return {'bug' if n in (0, FILES - 1) else 'str'}(helper_{n}())\n")


def files_of(request):
    return {path for path, *_ in brains.shown(request)}


def before_cutting(monkeypatch, action):
    """Calls `action` with the path of each file that is about to be cut into units."""
    units_of = planning.units_of
    monkeypatch.setattr(planning, "units_of", lambda file: action(file.new.path) or units_of(file))


def test_each_unit_is_sent_once_with_its_evidence_and_the_first_before_the_last_is_parsed(repo, model, monkeypatch):
    asked = threading.Event()

    def last_waits(path):
        assert path != LAST or asked.wait(30)

    before_cutting(monkeypatch, last_waits)
    model.brain = lambda request: asked.set() or brains.marks(request)

    assert repo.review("--only", "correctness").places == ["part_000.py:6", f"{LAST}:6"]
    for n in range(FILES):
        [request] = [each for each in model.requests if f"def work_{n}()" in each.text]
        assert f"'evidence {n}'" in request.text and "<map>" in request.text

    before = len(model.requests)
    asked.clear()
    repo.edit("part_110.py", "return str", "return bug")
    assert len(repo.review("--only", "correctness").places) == 3
    assert [files_of(each) for each in model.requests[before:]] == [{"part_110.py"}]


def test_a_caller_is_read_with_its_callee_although_others_are_cut_before_it(repo, model):
    repo.write("a.py", "def shorten_title(title):\n    return title[:9]\n")
    repo.commit({"z.py": "from a import shorten_title\n\n\ndef show(title):\n    pass\n" + "# dull\n" * 900})
    for n in range(FILES):
        repo.write(f"more_{n:03}.py", f"def more_{n}():\n    print('{'dull ' * 50}')\n    print(1)\n    return 0\n")
    repo.edit("a.py", "title[:9]", "title[:8]")
    repo.edit("z.py", "pass", "print(shorten_title(title))")
    repo.review("--only", "correctness")
    [together] = [each for each in model.requests if "a.py" in files_of(each)]
    assert "z.py" in files_of(together)


def test_the_dry_run_shows_the_requests_that_are_then_sent(repo, model):
    previewed = asyncio.run(service.preview(Workspace.at(repo.root), REQUEST)).requests
    repo.review("--only", "correctness,security")

    def numbered_lines_and_map(text):
        return re.findall(r"^\d+ .*|^ \".*", text, re.MULTILINE)

    sent = [numbered_lines_and_map(each.text) for each in model.requests]
    assert all(sent) and sorted(sent) == sorted(numbered_lines_and_map(text) for _, text in previewed)


async def test_a_review_that_is_stopped_names_the_files_that_it_had_not_parsed(repo, model, monkeypatch):
    reached, stopped = threading.Event(), threading.Event()

    def last_waits(path):
        if path == LAST:
            reached.set()
            stopped.wait(30)

    before_cutting(monkeypatch, last_waits)
    run = service.ReviewRun(Workspace.at(repo.root), REQUEST)
    task = asyncio.create_task(run.run(lambda _: None))
    assert await asyncio.to_thread(reached.wait, 30)
    task.cancel()
    await asyncio.wait([task])
    stopped.set()

    unread = [each.path for each in run.review.skipped if each.unread]
    sent = {path for each in model.requests for path in files_of(each)}
    assert LAST in unread and len(unread) == len(set(unread)) and len(sent.union(unread)) == FILES
    assert {each.state for each in run.review.reviewers} == {"cancelled"}


def declined(repo):
    """Runs a review whose price is refused. Returns the prices that were asked about, and the result."""
    prices = []

    async def decline(question, _):
        prices.append(float(question.rpartition("$")[2].rstrip(".")))
        return False

    return prices, asyncio.run(service.review(Workspace.at(repo.root), REQUEST, decline).run())


def test_its_whole_price_is_asked_about_before_anything_is_sent(repo, model):
    last_files_only = {"model": "gateway/costly", "paths": ["part_1*"]}  # the first batches have no known price
    configure(model, prices={"gateway/costly": {"input": 100, "output": 100}}, reviewers={"security": last_files_only})
    exact = asyncio.run(service.preview(Workspace.at(repo.root), REQUEST)).usd

    [price], result = declined(repo)

    assert 0.9 * exact < price < 1.1 * exact
    assert not model.requests and len([each for each in result.skipped if each.unread]) == FILES


def test_lines_that_only_change_places_count_for_the_price(repo, model):
    def write(first, second):
        for n in range(FILES):
            steps = (f"def run_{k}():\n    {first}()\n    {second}()\n    print('{'dull ' * 250}')\n" for k in range(3))
            repo.write(f"steps_{n}.py", "\n\n".join(steps))

    configure(model, prices={"gateway/big": {"input": 2.5, "output": 2.5}})
    write("lock", "read")
    repo.git("add", "steps_*")
    repo.git("commit", "-m", "Add steps")
    write("read", "lock")

    prices, _ = declined(repo)

    assert len(prices) == 1 and not model.requests


def test_after_an_edit_only_what_is_not_cached_is_priced(repo, model):
    configure(model, prices={"gateway/big": {"input": 20, "output": 20}})
    repo.review("--only", "correctness,security")
    repo.edit("part_110.py", "return str", "return repr")

    prices, result = declined(repo)

    assert not prices and not result.incomplete


@pytest.mark.parametrize("path", ["REVIEW.md", "base.py"])
def test_an_edit_that_makes_the_other_reviews_lapse_is_asked_about_before_anything_is_sent(repo, model, path):
    configure(model, prices={"gateway/big": {"input": 10, "output": 10}})
    repo.review("--only", "correctness,security")
    before = len(model.requests)
    repo.write(path, repo.read("base.py").replace("evidence", "changed"))
    repo.git("add", path)
    repo.git("commit", "-m", "Change what the reviews rest on")

    prices, _ = declined(repo)

    assert len(prices) == 1 and len(model.requests) == before


def test_an_unplaced_finding_stays_cached_when_its_batch_is_packed_differently(repo, model):
    unplaced = brains.finding("part_080.py", "no such text")
    model.brain = lambda request: brains.review(*[unplaced] * ("part_080.py" in files_of(request)))
    repo.review("--only", "correctness")
    before = len(model.requests)
    repo.edit("part_130.py", "return str", "return repr")

    assert len(repo.review("--only", "correctness").json["unplaced"]) == 1
    assert [files_of(each) for each in model.requests[before:]] == [{"part_130.py"}]


async def test_equal_reviews_at_once_are_planned_once(repo, model):
    workspace = Workspace.at(repo.root)
    with patch.object(pipeline, "Schedule", wraps=pipeline.Schedule) as planned:
        results = await asyncio.gather(*(service.review(workspace, REQUEST).run() for _ in range(13)))
    assert planned.call_count == 1
    assert {(len(each.findings), each.incomplete) for each in results} == {(2, False)}
    assert not workspace.review_turns
