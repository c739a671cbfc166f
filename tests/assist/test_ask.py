"""Questions from the command line, behind the quality gate and with a second opinion."""

import threading

import pytest

from support.assist import CODE, answer, in_turn
from support.brains import audit, opinion
from support.model import Reply
from support.repo import configure, finished

REFUSED = Reply(status=400, text="No.")


def ask(repo, *arguments):
    return repo.run("ask", *arguments, "--format", "json").json


def test_critics_see_the_question_and_what_the_author_read(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    repo.write("shop.py", CODE)
    reads = Reply(calls=[("read_file", {"path": "shop.py"})])
    shop.says(ask=in_turn(reads, answer("It adds one.")), second_opinion=opinion("concern", "To what?"))
    ran = repo.run("ask", "What", "does", "total", "do?")
    assert ran.status == 0 and ran.out.index("It adds one.") < ran.out.index("Comment 0: To what?")
    for [request] in (shop.asked("audit"), shop.asked("second-opinion")):
        assert all(each in request.text for each in ("What does total do?", "sum(items) + 1", "It adds one."))
    assert "To what?" in repo.run("opinions").out


def test_the_answer_is_printed_while_its_second_opinion_is_out(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    release = threading.Event()
    shop.says(ask=answer("Forty-two."), second_opinion=lambda each: release.wait(100) and opinion("agree")(each))
    process = repo.spawn("ask", "Why?")
    assert process.stdout.readline() == "Forty-two.\n" and process.poll() is None
    release.set()
    assert "Second opinion agrees." in finished(process).out


def test_a_follow_up_knows_its_conversation_and_no_other(shop, repo):
    repo.write("shop.py", CODE)
    shop.says(ask=in_turn(*map(answer, ["First.", "Second.", "Third.", "Fourth."])))
    first = ask(repo, "One?", "--at", "shop.py:2")
    assert ask(repo, "Two?", "--follow-up")["conversation"] == first["id"]
    ask(repo, "Three?")
    ask(repo, "Four?", "--id", first["id"])
    _, two, three, four = (each.text for each in shop.asked("ask"))
    assert "First." in two and "2:     return sum(items) + 1" in two
    assert "First." not in three
    assert "Second." in four and "Third." not in four


def test_a_failed_audit_gets_a_revision(shop, repo):
    shop.says(ask=in_turn(answer("Half."), answer("Whole.")), audit=in_turn(audit("Say the rest."), audit()))
    result = ask(repo, "Why?")
    assert (result["text"], result["audit"]["state"], result["history"][0]["text"]) == ("Whole.", "passed", "Half.")
    assert "Say the rest." in shop.asked("ask")[1].text and "Half." in shop.asked("ask")[1].text


def test_an_answer_that_keeps_failing_is_shown_with_what_is_wrong(shop, repo):
    shop.says(ask=answer("Half."), audit=audit("Say the rest."))
    out = repo.run("ask", "Why?").out
    assert "Half." in out and "completeness: Say the rest." in out and len(shop.asked("ask")) == 3


def test_failing_critics_do_not_lose_the_answer_and_retry_asks_again(shop, repo, model):
    configure(model, second_opinion={"mode": "auto"})
    shop.says(ask=answer("Forty-two."), audit=REFUSED, second_opinion=REFUSED)
    ran = repo.run("ask", "Why?")
    assert ran.status == 0 and all(each in ran.out for each in ("Forty-two.", "unaudited", "Second opinion failed"))
    shop.says(ask=answer("Forty-three."), second_opinion=opinion("disagree", "Count again."))
    ran = repo.run("retry")
    assert "Count again." in ran.out and "Forty-three." in ran.err


@pytest.mark.parametrize(("bound", "texts"), [(0, ["Old."]), (1, ["Old.", "New."]), (5, ["Old.", "New."])])
def test_auto_mode_revises_and_never_judges_its_own_advice(shop, repo, model, bound, texts):
    configure(model, second_opinion={"mode": "auto", "auto_revisions": bound})
    shop.says(ask=in_turn(answer("Old."), answer("New.")), second_opinion=opinion("disagree", "Wrong."))
    result = ask(repo, "Why?")
    assert [each["text"] for each in (*result["history"], result)] == texts
    assert (len(shop.asked("second-opinion")), len(shop.asked("audit"))) == (1, len(texts))


def test_a_failed_revision_leaves_the_answer(shop, repo, model):
    configure(model, second_opinion={"mode": "auto"})
    shop.says(ask=in_turn(answer("Old."), REFUSED), second_opinion=opinion("disagree", "Wrong."))
    ran = repo.run("ask", "Why?", "--format", "json")
    assert ran.json["text"] == "Old." and "could not be revised" in ran.err


def test_reconsider_takes_an_answer_and_one_comment(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    shop.says(ask=in_turn(answer("Old."), answer("New.")), second_opinion=opinion("concern", "Apples.", "Pears."))
    name = ask(repo, "Why?")["id"]
    assert repo.run("reconsider", name, "--comment", "2").status == 2
    result = repo.run("reconsider", name, "--comment", "1", "--note", "Plums.", "--format", "json").json
    assert (result["text"], result["history"][0]["text"]) == ("New.", "Old.")
    asked = shop.asked("ask")[1].text
    assert "Pears." in asked and "Plums." in asked and "Apples." not in asked


def test_secrets_stay_here_and_escapes_stay_text(shop, repo, model):
    token = "ghp_" + "a1" * 18
    repo.write("shop.py", f"key = '{token}'\n")
    shop.says(ask=answer("\x1b[2JHello."))
    ran = repo.run("ask", f"Is {token} safe?", "--at", "shop.py")
    assert "Hello." in ran.out and "\x1b" not in ran.out
    assert not any(token in request.text for request in model.requests)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "question is empty"),
        (["Why?", "--follow-up"], "no answer here to follow up"),
        (["Why?", "--id", "abcdef"], "no finding"),
        (["Why?", "--at", "README.md:9"], "nothing at line 9"),
        (["Why?", "--at", ".env"], "may hold secrets"),
        (["Why?", "--at", "../other.py"], "is outside"),
        (["x" * 100_001], "longer than the limit"),
    ],
)
def test_a_bad_question_costs_nothing(repo, model, arguments, message):
    ran = repo.run("ask", *arguments)
    assert (ran.status, model.requests) == (2, []) and message in ran.err


def test_without_a_model_it_says_how_to_get_one(repo):
    assert "review-squad setup" in repo.run("ask", "Why?").err


def test_opinions_name_the_question_as_it_was_asked(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    shop.says(ask=answer("Yes."), second_opinion=opinion("agree"))
    ask(repo, "One?")
    ask(repo, "Two?", "--follow-up")
    assert [each["request"] for each in repo.run("opinions", "--format", "json").json["opinions"]] == ["One?", "Two?"]
    assert "Asked: Two?" in repo.run("opinions").out
