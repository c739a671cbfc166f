"""The review of an edit builds on the one before: on its tool calls, its cached context and its findings."""

import json
import re

import pytest

from support.brains import decision, finding, review, roles, shown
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


def own_id(asked):
    return re.search(r"^- (\w+) \(open, \w+, correctness\)", asked.text, re.M)[1]


def naming(*ids, findings=()):
    return Reply(calls=[("submit_review", {"findings": list(findings), "still_open": list(ids)})])


def after_edit_of_price(repo, model, correctness):
    model.brain = roles(correctness=correctness)
    return after_edit(repo, model, "* 2", "* 3")[0].open


@pytest.mark.parametrize("spelt", [str.upper, "#{}".format, "{} (open, high)".format, lambda name: {"id": name}])
def test_an_id_counts_however_it_is_spelt(repo, model, looked_up, spelt):
    assert len(after_edit_of_price(repo, model, lambda asked: naming(spelt(own_id(asked))))) == 1


def test_a_mistyped_id_goes_back_to_the_reviewer(repo, model, looked_up):
    def correctness(asked):
        return naming(own_id(asked) if asked.turn else own_id(asked)[1:])

    assert len(after_edit_of_price(repo, model, correctness)) == 1


def test_a_named_finding_stays_named_when_the_reply_is_sent_back(repo, model, looked_up):
    def correctness(asked):
        return review() if asked.turn else naming(own_id(asked), findings=[finding("app.py", "no such code")])

    assert len(after_edit_of_price(repo, model, correctness)) == 1


def test_a_named_finding_stays_open_if_its_new_report_has_no_place(repo, model, looked_up):
    def correctness(asked):
        return naming(own_id(asked), findings=[finding("app.py", "no such code", same_as=own_id(asked))])

    assert len(after_edit_of_price(repo, model, correctness)) == 1


def test_a_finding_that_is_named_and_written_out_is_one_report(repo, model, looked_up):
    again = FAULT | {"title": "net * is quite wrong"}
    [found] = after_edit_of_price(repo, model, lambda asked: naming(own_id(asked), findings=[again]))
    assert found["also"] == []


@pytest.mark.parametrize("severity", ["low", "critical"])
def test_a_named_finding_keeps_the_severity_that_the_reviewer_was_shown(repo, model, looked_up, severity):
    [before] = repo.review().open
    model.brain = roles(reconsider=decision("revise", severity=severity))
    repo.run("reconsider", before["id"], "--note", "Look again.")
    [found] = after_edit_of_price(repo, model, lambda asked: naming(own_id(asked)))
    assert found["severity"] == severity


def test_naming_does_not_reopen_a_dismissed_finding(repo, model, looked_up):
    [before] = repo.review().open
    repo.run("dismiss", before["id"])
    assert after_edit_of_price(repo, model, naming(before["id"])) == []


def test_a_model_that_is_held_to_a_short_reply_can_name_findings(repo, model, looked_up):
    def brain(asked):
        if "Room is short" not in asked.text:
            return Reply('{"findings": [{"title": "la la', finish="length")
        fields = asked.body["response_format"]["json_schema"]["schema"]["properties"]
        reply = {"findings": [], "still_open": [own_id(asked)] if asked.role == "correctness" else []}
        return Reply(json.dumps({name: value for name, value in reply.items() if name in fields}))

    configure(model, providers={"gateway": {"api": "openai-chat", "base_url": model.url, "tool_calls": False}})
    model.brain = brain
    assert len(after_edit(repo, model, "* 2", "* 3")[0].open) == 1


def test_a_lookup_is_shown_whole_although_another_file_has_the_same_lines(repo, model):
    repo.commit({"twin.txt": "def price(net):\n    return net * 3\n"})
    repo.write("app.py", APP)
    look = Reply(calls=[("read_file", {"path": "twin.txt"})])
    model.brain = roles(correctness=lambda asked: review() if asked.turn else look)
    repo.review()
    _, asked = after_edit(repo, model, "* 2", "* 3")
    assert "2:     return net * 3" in asked["security"].text


def test_lookups_are_left_out_if_they_overflow_the_context(repo, model, looked_up):
    too_long = Reply("maximum context length exceeded", status=400, code="context_length_exceeded")
    model.brain = lambda asked: too_long if "EU is twenty" in asked.text else review()
    assert after_edit(repo, model, "* 2", "* 3")[0].status == 0


def test_a_dry_run_shows_the_lookups_that_would_be_sent(repo, model, looked_up):
    repo.edit("app.py", "* 2", "* 3")
    assert "EU is twenty" in repo.run("review", "--dry-run").out


def ignore_in_git(repo, path):
    repo.git("rm", "-q", "--cached", path)
    repo.write(".git/info/exclude", path)
    repo.git("commit", "-qm", "private")


def test_a_lookup_that_git_now_ignores_is_not_repeated(repo, model, looked_up):
    ignore_in_git(repo, "rates.txt")
    _, asked = after_edit(repo, model, "* 2", "* 3")
    assert "EU is twenty" not in asked["correctness"].text


def test_context_that_git_now_ignores_is_not_repeated(repo, model, with_context):
    ignore_in_git(repo, "lib.py")
    _, asked = after_edit(repo, model, "+ 2", "+ 3")
    assert "len(str(total))" not in asked["correctness"].text


def test_an_unrelated_context_does_not_take_the_room_of_an_edits_evidence(repo, model):
    def user_of(name, comment=""):
        calls = " + ".join(f"{name}_{number}(net)" for number in range(40))
        return f"\n\ndef {name}(net):\n{comment}    return {calls}\n"

    repo.commit({"lib.py": helpers(*(f"{name}_{number}" for name in ("price", "label") for number in range(40)))})
    repo.commit({"app.py": "from lib import *\n"})
    repo.write("app.py", repo.read("app.py") + user_of("price", f"    # {'so it goes, ' * 9}\n" * 130))
    repo.review()
    _, asked = after_edit(repo, model, "price_39(net)\n", "price_39(net)\n" + user_of("label"))
    assert "def price_" not in asked["correctness"].text
