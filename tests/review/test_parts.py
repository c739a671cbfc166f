"""A large change is read in parts that follow its dependencies, each with a map of the whole."""

import random
import re

import pytest

from support.brains import finding, roles, shown


def function(name, lines, last="return 0"):
    """About 20 tokens for each of its `lines`."""
    body = "".join(
        f"    print('{name} is at step {step:03} of a long and rather dull piece of work')\n" for step in range(lines)
    )
    return f"def {name}():\n{body}    {last}\n"


def files_of(request):
    return {path for path, *_ in shown(request)}


def map_of(request):
    found = re.search(r"^<map>\n(.*?)\n</map>$", request.text, re.M | re.S)
    return found and found[1]


def test_a_change_of_seven_thousand_tokens_is_one_request_with_no_map(repo, model):
    for name in "abcd":
        repo.write(f"{name}.py", function(f"work_{name}", 85))
    repo.review("--only", "security")
    [request] = model.requests
    assert 7000 < len(request.prompt) / 4 < 10_000
    assert map_of(request) is None


def test_a_caller_is_read_with_its_callee_however_far_apart_their_paths_are(repo, model):
    repo.write("a.py", "from z import last\n\n\n" + function("first", 100, "return last()"))
    for name in "mnop":
        repo.write(f"{name}.py", function(f"work_{name}", 100))
    repo.write("z.py", function("last", 100))
    repo.review("--only", "security")
    assert len(model.requests) > 1
    [together] = [request for request in model.requests if "a.py" in files_of(request)]
    assert "z.py" in files_of(together)
    for request in model.requests:
        assert set(re.findall(r'"(\w\.py)" \(new\) in this part', map_of(request))) == files_of(request)
        assert all(name in map_of(request) for name in ("first", "work_m", "work_p", "last"))


def test_the_one_unit_that_is_not_cached_comes_with_the_map_and_the_others_stay_cached(repo, model):
    repo.write("a.py", function("first", 1))
    repo.review("--only", "security")
    repo.write("b.py", function("second", 1))
    repo.write(".env", "HOST=vault\n")
    repo.review("--only", "security")
    _, request = model.requests
    assert files_of(request) == {"b.py"}
    assert map_of(request) == ' "a.py" (new): first\n "b.py" (new) in this part: second'


def test_the_map_of_very_many_files_is_bounded_and_counts_the_rest(repo, model):
    for number in range(150):
        repo.write(f"notes/note_{number}.txt", f"Note {number} is about nothing. " * 12 + "\n")
    repo.review("--only", "security")
    for request in model.requests:
        *listed, rest = map_of(request).split("\n")
        assert rest == f" and {150 - len(listed)} more files"
        assert len(map_of(request)) < 2000


@pytest.mark.parametrize("seed", range(3))
def test_every_added_line_is_in_exactly_one_part_and_no_part_is_too_large(repo, model, seed):
    chance = random.Random(seed)
    names = [f"work_{number}" for number in range(24)]
    added = []
    for start in range(0, len(names), 4):
        path = f"file_{start}.py"
        own = (function(name, chance.randint(1, 90), f"{chance.choice(names)}()") for name in names[start : start + 4])
        text = "\n\n".join(own)
        repo.write(path, text)
        added += [(path, number) for number, line in enumerate(text.split("\n"), 1) if line]
    repo.review("--only", "security")
    rows = (row for request in model.requests for row in shown(request))
    assert sorted((path, number) for path, number, sign, text in rows if sign == "+" and text) == sorted(added)
    assert max(len(request.prompt) for request in model.requests) / 4 < 10_000


def readers_of(model, path):
    return sorted(request.role for request in model.requests if path in files_of(request))


@pytest.mark.parametrize(
    ("files", "readers"),
    [
        ({"tests/test_a.py": function("test_a", 1)}, ["correctness", "tests"]),
        ({".github/workflows/test.yml": "on: push\n"}, ["correctness", "security", "style", "tests"]),
        ({"README.md": "Run it.\n"}, ["correctness", "security", "style"]),
        ({"README.md": "Run it.\n", "a.py": function("a", 1)}, ["correctness", "security", "style", "tests"]),
    ],
)
def test_a_reviewer_with_nothing_to_read_is_left_out_unless_it_is_asked_for(repo, model, files, readers):
    for path, text in files.items():
        repo.write(path, text)
    for _ in ("asked", "remembered"):
        assert repo.review("--in", ".").json["status"] == "complete"
        assert readers_of(model, next(iter(files))) == readers
    repo.review("--only", "security,tests,style")
    assert readers_of(model, next(iter(files))) == ["correctness", "security", "style", "tests"]


def test_nobody_is_left_out_without_correctness_or_with_a_finding_to_judge_again(repo, model):
    repo.write("tests/test_a.py", function("test_a", 1, "return eval(QUERY)"))
    model.brain = roles(security=[finding("tests/test_a.py", "eval(QUERY)")])
    assert len(repo.review("--skip", "correctness").open) == 1
    repo.edit("tests/test_a.py", "step 000", "step one")
    assert len(repo.review().open) == 1
    assert readers_of(model, "tests/test_a.py").count("security") == 2


def test_tests_that_do_not_fit_beside_their_code_are_a_part_with_fewer_readers(repo, model):
    for name in "ab":
        repo.write(f"{name}.py", function(name, 120))
        repo.write(f"tests/test_{name}.py", f"from {name} import {name}\n" + function(f"test_{name}", 120, f"{name}()"))
    repo.review()
    assert (len(model.requests), readers_of(model, "tests/test_a.py")) == (6, ["correctness", "tests"])


def test_an_edit_leaves_the_evidence_in_the_providers_cache(repo, model):
    repo.commit({"lib.py": function("helper", 60)})
    repo.write("a.py", "from lib import helper\n\n\n" + function("first", 1, "return helper()"))
    repo.review("--only", "correctness")
    repo.edit("a.py", "    return", "    print(1)\n    return")
    repo.review("--only", "correctness")
    cold, edit = model.requests
    assert "helper is at step 030" in edit.text
    assert edit.fresh < cold.fresh / 5
