"""The review of an edit builds on the one before: on its tool calls, its cached context and its findings."""

import pytest

from support.brains import finding, review, roles, shown
from support.model import Reply
from support.repo import configure

APP = "def price(net):\n    return net * 2\n\n\ndef label(name):\n    return name.title()\n"
FAULT = finding("app.py", "net *")
LOOK = Reply(calls=[("read_file", {"path": "rates.txt"})])


def after_edit(repo, model, old, new, path="app.py"):
    """The review that follows an edit, and its requests by role."""
    repo.edit(path, old, new)
    before = len(model.requests)
    return repo.review(), {each.role: each for each in model.requests[before:]}


@pytest.fixture
def looked_up(repo, model):
    """Correctness has read rates.txt, and then reported a fault in `price`."""
    repo.commit({"rates.txt": "EU is twenty\n"})
    repo.write("app.py", APP)
    model.brain = roles(correctness=lambda asked: review(FAULT) if asked.turn else LOOK)
    repo.review()
    model.brain = roles(correctness=[FAULT])


def test_all_reviewers_of_an_edit_are_shown_what_one_looked_up_for_that_function(repo, model, looked_up):
    _, asked = after_edit(repo, model, "* 2", "* 3")
    assert [role for role in sorted(asked) if "EU is twenty" not in asked[role].text] == []
    _, asked = after_edit(repo, model, "title", "upper")
    assert "EU is twenty" not in asked["correctness"].text


def test_a_review_lapses_with_a_lookup_that_it_was_only_shown(repo, model, looked_up):
    after_edit(repo, model, "* 2", "* 3")
    repo.write("rates.txt", "EU is nine\n")
    repo.git("commit", "-qm", "rates", "rates.txt")
    before = len(model.requests)
    repo.review()
    [asked] = [each for each in model.requests[before:] if each.role == "security"]
    assert "EU is nine" in asked.text and "EU is twenty" not in asked.text


@pytest.mark.parametrize("setting", [{"ignore": ["rates.txt"]}, {"deny_tools": ["read_file"]}])
def test_a_lookup_that_is_no_longer_allowed_is_not_repeated(repo, model, looked_up, setting):
    configure(model, **setting)
    _, asked = after_edit(repo, model, "* 2", "* 3")
    assert "EU is twenty" not in asked["correctness"].text


def helpers(*names):
    steps = "".join(f"    total = total * {number} + len(str(total))\n" for number in range(20))
    return "".join(f"def {name}(total):\n{steps}    return total\n\n\n" for name in names)


@pytest.fixture
def with_context(repo, model):
    """`label` uses the first helper, so the evidence for `price` alone is no prefix of the first request's."""
    repo.commit({"lib.py": helpers("for_label", "net_of", "tax_of", "fee_of")})
    price = "def price(net):\n    return net_of(net) + tax_of(net) + fee_of(net) + 2\n"
    imports = "from lib import fee_of, for_label, net_of, tax_of\n"
    repo.commit({"app.py": imports})
    repo.write("app.py", f"{imports}\n\n{price}\n\ndef label(name):\n    return for_label(name)\n")
    repo.review()
    return next(each for each in model.requests if each.role == "correctness")


def test_an_edit_repeats_the_context_that_the_provider_has_cached(repo, model, with_context):
    _, asked = after_edit(repo, model, "+ 2", "+ 3")
    assert list(shown(asked["correctness"], "context"))[:80] == list(shown(with_context, "context"))[:80]
    assert "def label" not in asked["correctness"].text


def test_context_that_has_changed_is_not_repeated(repo, model, with_context):
    repo.edit("lib.py", "def for_label(total)", "def for_label(total, more=0)")
    repo.git("commit", "-qm", "lib", "lib.py")
    repo.edit("app.py", "for_label(name)", "name")  # or it would be evidence again
    _, asked = after_edit(repo, model, "+ 2", "+ 3")
    assert "def for_label" not in asked["correctness"].text


def names_its_findings(asked):
    ids = [line.split()[1] for line in asked.text.split("\n") if "(open, high, correctness)" in line]
    return Reply(calls=[("submit_review", {"findings": [], "still_open": [*ids, "f00000"]})])


def test_naming_an_earlier_finding_keeps_it_open_and_that_is_remembered(repo, model, looked_up):
    [before] = repo.review().open
    model.brain = roles(correctness=names_its_findings)
    result, _ = after_edit(repo, model, "def price(net):", "def price(net):\n    net += 1")
    kept = [(each["id"], each["why"], each["line"]) for each in result.open]
    assert kept == [(before["id"], before["why"], before["line"] + 1)]
    model.brain = roles()
    result, _ = after_edit(repo, model, "title", "upper")
    assert [each["id"] for each in result.open] == [before["id"]]


def test_a_finding_in_another_language_has_to_be_written_out(repo, model, looked_up):
    german = FAULT | {"title": "Der Preis ist falsch"}
    model.brain = roles(correctness=lambda asked: review(german) if asked.turn else names_its_findings(asked))
    configure(model, language="de")
    assert [each["title"] for each in repo.review().open] == ["Der Preis ist falsch"]
