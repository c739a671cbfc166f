"""A second model judges each new finding, and can never cost the user the first one's work."""

import threading

import pytest

from support.brains import decision, finding, opinion, review, roles, subjects
from support.model import Reply
from support.repo import configure, finished

CODE = "from lib import normalise\n\n\ndef total(items):\n    return sum(normalise(items)) + 1\n"
FAULT = finding("app.py", "sum(normalise(items)) + 1", title="Total is one too high")
DISAGREE = opinion(
    "disagree", {"quote": "+ 1", "text": "The header counts."}, {"quote": "- 9", "text": "Minor."}, "Hm."
)


@pytest.fixture(autouse=True)
def change(repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    repo.commit({"lib.py": "def normalise(items):\n    return items\n", "notes.txt": "The header is a row.\n"})
    repo.write("app.py", CODE)


def by_role(model, role):
    return [request for request in model.requests if request.role == role]


def test_comments_are_anchored_or_general_and_every_format_shows_them(repo, model):
    model.brain = roles(correctness=[FAULT], second_opinion=DISAGREE)
    [found] = repo.review().open
    assert (found["opinion"]["state"], found["opinion"]["verdict"]) == ("completed", "disagree")
    assert [each["quote"] for each in found["opinion"]["comments"]] == ["+ 1", None, None]
    for style in ("text", "markdown", "sarif"):
        text = repo.run("review", "--format", style).out
        assert "Second opinion disagrees" in text and "The header counts." in text
    assert (len(by_role(model, "second-opinion")), by_role(model, "reconsider")) == (1, [])


def test_it_has_no_tools_but_is_handed_the_code_the_readings_and_the_named_definitions(repo, model):
    repo.commit({"app.py": "", "far/away.py": "def clamp_total(n):\n    return FAR\n"})
    repo.write("app.py", CODE)
    wrong = finding("app.py", "return sum", title="clamp_total does not exist")
    reads = Reply(calls=[("read_file", {"path": "notes.txt"}), ("read_file", {"path": "app.py"})])
    model.brain = roles(correctness=lambda asked: review(wrong) if asked.turn else reads, second_opinion=DISAGREE)
    repo.review()
    [asked] = by_role(model, "second-opinion")
    assert (asked.tools, asked.text.count("def total(items):")) == (["submit_opinion"], 1)
    assert all(
        part in asked.text for part in ("+def total(items):", "The header is a row.", "def normalise", "return FAR")
    )


def test_evidence_that_the_change_edits_is_shown_as_changed(repo, model):
    repo.write("lib.py", "def normalise(items):\n    return items[1:]\n")
    model.brain = roles(correctness=[FAULT], second_opinion=opinion("agree"))
    repo.review()
    [asked] = by_role(model, "second-opinion")
    assert "-    return items\n2 +    return items[1:]" in asked.text


def test_a_change_elsewhere_that_a_finding_names_is_shown_and_the_opinion_lapses_with_it(repo, model):
    repo.write("limits.py", "def cap(n):\n    return min(n, ROW_LIMIT)\n")
    repo.write("other.py", "def unrelated():\n    return NOT_NAMED\n")
    fault = FAULT | {"why": "It passes ROW_LIMIT."}
    model.brain = roles(correctness=[fault], second_opinion=opinion("agree"))
    repo.review()
    repo.edit("limits.py", "min(", "max(")
    repo.review()
    first, second = by_role(model, "second-opinion")
    assert "+    return min(n, ROW_LIMIT)" in first.text and "NOT_NAMED" not in first.text
    assert "+    return max(n, ROW_LIMIT)" in second.text


def test_it_is_sent_the_same_words_once(repo, model):
    other = FAULT | {"why": "Anyone may order an extra item and be charged nothing."}
    model.brain = roles(correctness=[FAULT], tests=[FAULT], security=[other], second_opinion=opinion("agree"))
    repo.review()
    [asked] = by_role(model, "second-opinion")
    assert (asked.text.count(FAULT["why"]), asked.text.count(other["why"])) == (1, 1)


@pytest.mark.parametrize(("verdict", "requests"), [(opinion("agree"), 1), (opinion("concern", "It may."), 2)])
def test_a_plain_agreement_is_not_asked_for_twice_with_the_same_request(repo, model, verdict, requests):
    steps = "".join(f"    items = [each + {number} for each in items]\n" for number in range(100))
    repo.write("lib.py", f"def normalise(items):\n{steps}    return items\n")
    repo.git("commit", "-qm", "long", "lib.py")
    model.brain = roles(correctness=[FAULT], second_opinion=verdict)
    repo.review()
    repo.edit("lib.py", "each + 99", "each - 99")  # beyond what the critic is shown
    repo.git("commit", "-qm", "edit", "lib.py")
    [found] = repo.review().open
    assert (found["opinion"]["state"], len(by_role(model, "second-opinion"))) == ("completed", requests)


@pytest.mark.parametrize("committed", [False, True])
def test_a_finding_about_tests_is_judged_with_the_tests(repo, model, committed):
    repo.write("test_app.py", "from app import total\n\n\ndef test_total():\n    assert total([]) == ONLY_CASE\n")
    if committed:
        repo.git("add", "test_app.py")
        repo.git("commit", "-qm", "tests")
    model.brain = roles(tests=[FAULT], second_opinion=opinion("agree"))
    repo.review()
    assert "ONLY_CASE" in by_role(model, "second-opinion")[0].text


@pytest.mark.parametrize(("own", "used"), [(None, "strong"), ("gateway/judge", "judge")])
def test_it_uses_its_own_route_or_else_the_findings(repo, model, own, used):
    configure(
        model, reviewers={"correctness": {"model": "gateway/strong"}}, second_opinion={"model": own, "effort": "low"}
    )
    model.brain = roles(correctness=[FAULT], second_opinion=opinion("agree"))
    repo.review()
    assert [(each.model, each.body["reasoning_effort"]) for each in by_role(model, "second-opinion")] == [(used, "low")]


def test_it_may_point_at_what_the_squad_missed(repo, model):
    model.brain = roles(
        correctness=[FAULT], second_opinion=opinion("agree", missed=[finding("app.py", "def total(items):")])
    )
    for again in ([], [], ["--fresh"]):
        assert [(each["line"], each["reviewers"]) for each in repo.review(*again).open] == [
            (4, ["second-opinion"]),
            (5, ["correctness"]),
        ]
    assert len(by_role(model, "second-opinion")) == 1


def test_within_one_review_opinions_run_in_order(repo, model):
    repo.write("app.py", "".join(f"v{n} = {n}\n" for n in range(44)))
    model.brain = roles(
        correctness=[finding("app.py", f"v{n} = {n}") for n in range(44)], second_opinion=opinion("agree")
    )
    judged = [each["id"] for each in repo.review().open]
    asked = by_role(model, "second-opinion")
    assert [name for request in asked for name in subjects(request)] == judged
    assert len(asked) == 3


@pytest.mark.parametrize(
    "broken",
    [Reply("no such model", status=404), Reply("I agree!"), Reply(calls=[("submit_opinion", {"opinions": []})])],
    ids=["404", "prose", "no verdict"],
)
def test_a_broken_judge_leaves_findings_unchecked_with_one_notice_and_retry_asks_again(repo, model, broken):
    configure(model, second_opinion={"model": "gateway/judge"})
    model.brain = roles(correctness=[FAULT, finding("app.py", "def total(items):")], second_opinion=broken)
    result = repo.review()
    assert (result.status, result.json["status"], len(result.json["notices"])) == (0, "complete", 1)
    assert [each["opinion"]["state"] for each in result.open] == ["failed", "failed"]
    assert "unchecked" in repo.run("review").out
    assert {each.model for each in by_role(model, "second-opinion")} == {"judge"}
    model.brain = roles(second_opinion=opinion("agree"))
    assert repo.run("retry").status == 0
    assert [each["opinion"]["verdict"] for each in repo.findings().open] == ["agree", "agree"]


def test_a_slow_judge_delays_no_finding_and_a_kill_loses_nothing(repo, model):
    never = threading.Event()
    model.brain = roles(correctness=[FAULT], second_opinion=lambda _: (never.wait(60), Reply("late"))[1])
    process = repo.spawn("review")
    assert any("Total is one too high" in line for line in iter(process.stderr.readline, ""))
    assert "Second opinion…\n" in iter(process.stderr.readline, "")
    assert repo.findings().open[0]["opinion"]["state"] == "pending"
    process.kill()
    finished(process)
    never.set()
    assert repo.findings().open[0]["opinion"]["state"] == "failed"
    model.brain = roles(second_opinion=opinion("agree"))
    assert "Second opinion agrees" in repo.run("retry").out


@pytest.mark.parametrize(("revisions", "asked"), [(0, 0), (1, 1), (3, 1)])
def test_auto_sends_a_disagreement_back_and_never_judges_the_outcome(repo, model, revisions, asked):
    configure(model, second_opinion={"mode": "auto", "auto_revisions": revisions})
    model.brain = roles(correctness=[FAULT], second_opinion=DISAGREE, reconsider=decision("revise", severity="low"))
    for _ in ("asked", "remembered"):
        assert repo.review().open[0]["severity"] == ("low" if asked else "high")
    assert [len(by_role(model, role)) for role in ("second-opinion", "reconsider")] == [1, asked]


def test_an_opinion_that_arrives_after_the_code_changed_sets_nothing_in_motion(repo, model):
    configure(model, second_opinion={"mode": "auto"})

    def late(request):
        repo.edit("app.py", "    return", "    items = list(items)\n    return")
        return DISAGREE(request)

    model.brain = roles(correctness=[FAULT], second_opinion=late)
    assert repo.review().open[0]["opinion"]["verdict"] == "disagree"
    assert by_role(model, "reconsider") == []


def test_with_the_mode_off_there_is_no_opinion(repo, model):
    configure(model, second_opinion={"mode": False})
    model.brain = roles(correctness=[FAULT])
    assert (repo.review().open[0]["opinion"], len(model.requests)) == (None, 4)


def test_two_reviews_at_once_in_auto_mode_end_alike(repo, model):
    configure(model, second_opinion={"mode": "auto"})
    slow = decision("withdraw")
    slow.delay = 1
    model.brain = roles(correctness=[FAULT], second_opinion=DISAGREE, reconsider=slow)
    processes = [repo.spawn("review", "--fail-on", "high") for _ in range(2)]
    assert [finished(process).status for process in processes] == [0, 0]
