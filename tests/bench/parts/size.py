"""How large a change is."""

from bench import script
from support.repo import Repo


def measure(repo: Repo, runs: int) -> dict:
    return {
        "lines": len(script.changed_lines(repo)),
        "files": len(repo.git("diff", "HEAD", "--name-only").splitlines()),
        "repository": len(repo.git("ls-files").splitlines()),
    }
