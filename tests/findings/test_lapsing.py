"""Every verdict lapses with the code, evidence and tool results that it judged, and with nothing else."""

import pytest

from support.assist import Shop
from support.brains import decision, finding, opinion, review, roles
from support.model import Reply
from support.repo import configure

APP = "from lib import rate\n\n\ndef share(total):\n    return total / rate()\n"
FAULT = finding("app.py", "total / rate()", title="Divides by zero")


def looks_up(call, *, reports_on):
    """A reviewer that makes one tool call, and reports FAULT if the result holds `reports_on`."""

    def brain(request):
        if not request.tool_results:
            return Reply(calls=[call])
        return review(*[FAULT] * (reports_on in request.tool_results[0]))

    return roles(correctness=brain)


@pytest.fixture(autouse=True)
def project(repo, model):
    repo.commit({"lib.py": "def rate():\n    return 5\n", "limits.cfg": "floor = 1\n"})
    repo.write("app.py", APP)


def asked(model, role):
    return sum(request.role == role and not request.turn for request in model.requests)


@pytest.mark.parametrize(
    "call",
    [
        ("read_file", {"path": "limits.cfg"}),
        ("search", {"text": "floor ="}),
        ("search", {"text": r"^floor = \d", "regex": True, "path": "*.cfg"}),
    ],
)
def test_a_review_is_repeated_when_what_its_tool_showed_changes(repo, model, call):
    model.brain = looks_up(call, reports_on="floor = 0")
    for floor, places in (("1", []), ("0", ["app.py:5"]), ("2", [])):
        repo.write("limits.cfg", f"floor = {floor}\n")
        assert repo.review("path", "app.py").places == repo.findings().places == places


def test_a_committed_finding_is_read_again_when_what_its_tool_showed_is_mended(repo, model):
    model.brain = looks_up(("read_file", {"path": "limits.cfg"}), reports_on="floor = 0")
    repo.write("limits.cfg", "floor = 0\n")
    repo.review("path", "app.py")
    repo.commit()
    repo.commit({"limits.cfg": "floor = 2\n"})
    repo.review()
    assert repo.findings().places == []


def test_a_file_that_a_tool_did_not_find_counts_once_it_exists(repo, model):
    model.brain = looks_up(("read_file", {"path": "local.cfg"}), reports_on="floor = 0")
    assert repo.review("path", "app.py").places == []
    repo.write("local.cfg", "floor = 0\n")
    assert repo.review("path", "app.py").places == ["app.py:5"]


def test_part_of_a_file_that_has_only_moved_or_been_reformatted_costs_nothing(repo, model):
    repo.commit({"far.py": "def a():\n    return 'a'\n\n\ndef b():\n    return 2\n"})
    model.brain = looks_up(("read_file", {"path": "far.py", "start": 1, "end": 2}), reports_on="never")
    repo.review("path", "app.py")
    repo.write("far.py", 'NEW = 1\n\n\ndef a():\n    return "a"\n\n\ndef b():\n    return 3\n')
    repo.review("path", "app.py")
    assert asked(model, "correctness") == 1
    repo.edit("far.py", '"a"', "None")
    repo.review("path", "app.py")
    assert asked(model, "correctness") == 2


FAR = "def a():\n    # far\n    first = 'a'\n    return marked(first)\n\n\ndef b():\n    return 2\n"
FAR_MOVED = (
    'def b():\n    return 3\n\n\ndef a():\n    # far\n    first = "a"\n\n    return marked(\n        first,\n    )\n'
)


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        ({"text": "marked(", "context": 2}, '"a"', "None"),
        ({"text": r"mark\w+", "regex": True}, "    return marked(", "    first += 1\n    return marked("),
        ({"text": "marked(", "context": 0}, "first,", "None,"),
        ({"text": "# far", "context": 0}, "# far", "# far away"),
    ],
)
def test_a_search_outlives_a_move_and_a_reformat_but_not_an_edit_to_what_it_showed(repo, model, arguments, old, new):
    repo.commit({"far.py": FAR})
    model.brain = looks_up(("search", arguments), reports_on="never")
    repo.review("path", "app.py")
    repo.write("far.py", FAR_MOVED)
    repo.review("path", "app.py")
    assert asked(model, "correctness") == 1
    repo.edit("far.py", old, new)
    repo.review("path", "app.py")
    assert asked(model, "correctness") == 2


def about_app(model):
    return sum("+def share" in request.text and not request.turn for request in model.requests)


def test_a_review_that_read_a_diff_lapses_with_that_diff_and_not_with_its_layout(repo, model):
    (repo.root / "app.py").unlink()
    repo.commit({"far.py": FAR})
    repo.write("app.py", APP)
    model.brain = looks_up(("read_file", {"path": "far.py", "version": "diff"}), reports_on="never")
    for value, requests in (("3", 1), ("  3", 1), ("4", 2)):
        repo.write("far.py", FAR.replace("return 2", f"return {value}"))
        repo.review("--only", "correctness")
        assert about_app(model) == requests


def test_a_review_that_read_an_old_version_lapses_against_a_base_where_that_differs(repo, model):
    model.brain = looks_up(("read_file", {"path": "limits.cfg", "version": "old"}), reports_on="never")
    repo.review("--only", "correctness")
    for path, requests in (("other.cfg", 1), ("limits.cfg", 2)):
        repo.write(path, "floor = 2\n")
        repo.git("add", path)
        repo.git("commit", "-qm", "work")
        repo.review("--only", "correctness")
        assert about_app(model) == requests


@pytest.mark.parametrize("version", ["old", "diff"])
def test_a_finding_that_rests_on_an_old_version_outlives_its_commit(repo, model, version):
    configure(model, second_opinion={"mode": "advisory"})
    reviewer = looks_up(("read_file", {"path": "limits.cfg", "version": version}), reports_on="floor = 1")
    model.brain = lambda request: opinion("agree")(request) if request.role == "second-opinion" else reviewer(request)
    repo.write("limits.cfg", "floor = 0\n")
    repo.review("--only", "correctness")
    assert "floor = 1" in model.requests[-1].text.partition("A reviewer called read_file")[2]
    repo.commit()
    before = len(model.requests)
    repo.review("--only", "correctness")
    assert (repo.findings().places, len(model.requests)) == (["app.py:5"], before)


@pytest.mark.parametrize("committed", [False, True])
def test_an_opinion_is_asked_for_again_when_its_grounds_change_and_comes_back_with_an_undo(repo, model, committed):
    def judge(request):
        return opinion("agree" if "return 0" in request.text else "disagree", "rate() never returns 0.")(request)

    def verdicts():
        repo.review()
        return [each["opinion"]["verdict"] for each in repo.findings().open]

    configure(model, second_opinion={"mode": "advisory"})
    model.brain = roles(correctness=[FAULT], second_opinion=judge)
    assert verdicts() == ["disagree"]
    if committed:
        repo.commit()
    repo.edit("lib.py", "return 5", "return 0")
    assert verdicts() == ["agree"]
    repo.edit("lib.py", "return 0", "return 5")
    assert (verdicts(), asked(model, "second-opinion")) == (["disagree"], 2)


def test_an_opinion_lapses_even_while_no_model_answers(repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    model.brain = roles(correctness=[FAULT], second_opinion=opinion("disagree", "It is never 0."))
    repo.review()
    repo.edit("lib.py", "return 5", "return 0")
    model.brain = lambda _: Reply("bad key", status=401)
    assert repo.review().status == 3
    [found] = repo.findings().open
    assert (found["opinion"] or {}).get("verdict") is None


@pytest.mark.parametrize("reason", ["`rate` never returns 0.", "The critic is right."])
def test_a_withdrawal_lapses_with_the_code_that_it_is_about(repo, model, reason):
    model.brain = roles(correctness=[FAULT], reconsider=decision("withdraw", reason))
    repo.run("reconsider", repo.review().open[0]["id"])
    assert repo.review("--fresh").open == []
    repo.edit("lib.py", "return 5", "return 0")
    assert repo.review().places == ["app.py:5"]


def test_a_proof_outlives_the_keeping_of_its_test_and_lapses_with_what_the_test_ran(repo, model):
    def proofs():
        shop.says(correctness=[finding("shop.py", "add(items)", title="Total is one too high")])
        repo.review()
        return [each["proof"] and each["proof"]["outcome"] for each in repo.findings().open]

    shop = Shop(repo, model)
    shop.with_pytest()
    repo.write("sums.py", "def add(items):\n    return sum(items) + extra()\n\n\ndef extra():\n    return 0\n")
    shop.found("from sums import add\n\n\ndef total(items):\n    return add(items)\n", quote="add(items)")
    assert shop.prove().json["outcome"] == "not reproduced"
    repo.run("prove", shop.id, "--keep")
    assert proofs() == ["not reproduced"]
    repo.edit("sums.py", "return 0", "return 1")
    assert proofs() == [None]


@pytest.mark.parametrize("reply", [review(), Reply("bad key", status=401)], ids=["silent", "401"])
def test_a_model_resolves_no_finding_of_ruff_until_ruff_agrees(repo, model, reply):
    configure()
    repo.write("app.py", "print(os.sep)\n")
    assert repo.review().places == ["app.py:1"]
    configure(model)
    model.brain = lambda _: reply
    repo.review()
    assert repo.findings().places == ["app.py:1"]
    repo.write("app.py", "import os\nprint(os.sep)\n")
    repo.review()
    assert repo.findings().places == []


def test_a_file_that_ruff_cannot_parse_keeps_its_findings(repo):
    configure()
    repo.write("app.py", "def f(seen=[]):\n    pass\n")
    repo.review()
    repo.write("app.py", f"def f(seen=[]):\n    pass\n{'<' * 7} HEAD\n")
    repo.review()
    assert sorted(each["kind"] for each in repo.findings().open) == ["B006", "conflict"]


def test_the_silence_of_others_does_not_resolve_the_finding_of_a_reviewer_that_is_switched_off(repo, model):
    model.brain = roles(security=[FAULT])
    repo.review()
    configure(model, reviewers={"security": {"enabled": False}})
    repo.review("--fresh")
    assert repo.findings().places == ["app.py:5"]


def test_a_withdrawal_lapses_with_a_check_before_the_finding_but_not_with_other_edits(repo, model):
    guarded = APP.replace("    return", "    if not rate():\n        return 0\n    return")
    repo.write("app.py", guarded)
    model.brain = roles(correctness=[FAULT], reconsider=decision("withdraw", "The check above returns early."))
    repo.run("reconsider", repo.review().open[0]["id"])
    repo.write("app.py", guarded.replace("share(total):", "part(total):\n    log(total)"))
    assert repo.review().places == []
    repo.write("app.py", guarded.replace("not rate()", "not total"))
    assert repo.review().places == ["app.py:7"]
