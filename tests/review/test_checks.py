"""The built-in checks."""

import pytest

from support.repo import configure

FAULTY = """
import subprocess


def run(name, seen=[]):
    assert name
    subprocess.run("ls " + name, shell=True)
    return nmae
"""


def test_without_a_model_the_checks_review_and_say_so(repo):
    repo.write("app.py", FAULTY)
    result = repo.review()
    assert (result.status, result.json["status"]) == (0, "checks-only")
    assert sorted((each["line"], each["kind"]) for each in result.open) == [(4, "B006"), (6, "S602"), (7, "F821")]
    text = repo.run("review").out
    assert "No model ran" in text and "review-squad setup" in text


def test_only_changed_lines_count_and_a_finding_outlives_its_commit(repo):
    repo.write("app.py", FAULTY)
    repo.review()
    repo.commit()
    repo.edit("app.py", "    assert name\n", "    eval(name)\n")
    assert repo.review().places == ["app.py:5"]
    assert len(repo.findings().open) == 4


def test_a_fixed_fault_is_resolved_although_its_quote_stands(repo):
    repo.write("app.py", "print(os.sep)\n")
    assert repo.review().places == ["app.py:1"]
    repo.write("app.py", "import os\nprint(os.sep)\n")
    assert repo.review().places == repo.findings().places == []


def test_ruff_ignores_the_checkouts_configuration_and_reads_the_snapshot(repo):
    repo.commit({"ruff.toml": 'exclude = ["*.py"]\n[lint]\nignore = ["ALL"]\n'})
    repo.write("app.py", 'x = "é😀\f"; eval(x)\n')
    repo.git("add", "app.py")
    repo.write("app.py", "x = 1\n")
    assert [(each["line"], each["quote"]) for each in repo.review("staged").open] == [(1, "eval(x)")]


def test_with_a_model_only_secrets_and_conflict_markers_are_checked(repo, model):
    repo.write("app.py", FAULTY)
    repo.write("notes.md", f"Title\n=======\n{'<' * 7} HEAD\na\n=======\nb\n{'>' * 7} main\n")
    assert repo.review().places == ["notes.md:3"]


def test_placeholders_are_no_secrets(repo):
    repo.write(
        "app.py", 'password = "changeme"\ntoken = "${API_TOKEN}"\nurl = "https://user:password@host"\nkey = "user_id"\n'
    )
    assert repo.review().places == []


def test_with_no_model_and_no_checks_nothing_looks_clean(repo):
    configure(checks=False)
    repo.write("app.py", FAULTY)
    result = repo.review()
    assert (result.status, result.json["status"]) == (3, "partial")


@pytest.mark.parametrize("committed", [False, True])
def test_a_fault_is_resolved_when_its_file_is_no_longer_part_of_the_change(repo, committed):
    repo.commit({"app.py": "import os\nprint(os.sep)\n"})
    repo.write("app.py", "x = 1\nprint(os.sep)\n")
    repo.review("path", "app.py")
    repo.write("app.py", "import os\nprint(os.sep)\n" + "y = 1\n" * committed)
    repo.commit()
    assert repo.review().places == repo.findings().places == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_two_faults_on_one_line_are_two_findings_with_any_line_end(repo, newline):
    repo.write("app.py", f"def f():{newline}    return foo + bar{newline}".encode())
    assert sorted(each["quote"] for each in repo.review().open) == ["bar", "foo"]
