"""What one run keeps for the next saves time, and changes nothing else."""

import random
import sqlite3
from contextlib import closing

from review_squad.languages.table import all_languages
from review_squad.privacy.paths import PrivacyGate
from review_squad.repo.parse_cache import parse_cache
from review_squad.repo.repository import Repository
from review_squad.repo.snapshot import Snapshot
from review_squad.store import parse_cache as module
from review_squad.syntax import word_index
from support.repo import finished

SECRET = "Zq8vT2mXw91LbN4k"
HELPER = f'def fetch_rate(code):\n    password = "{SECRET}"\n    return lookup(code, password)\n'


def sent(repo):
    """What a new process would send."""
    result = finished(repo.spawn("review", "--dry-run", "--only", "correctness"))
    assert result.status == 0, result.err
    return result.out


def changed(repo):
    repo.commit({"rates.py": HELPER, "app.py": "from rates import fetch_rate\n", "hidden/a.py": "private_word = 1\n"})
    repo.commit({".review-squad.yaml": "ignore: [hidden/]"})
    repo.write("app.py", "from rates import fetch_rate\n\n\ndef total(code):\n    return fetch_rate(code) * 2\n")


def test_a_later_run_sends_the_same_and_nothing_secret_is_kept(repo, model):
    changed(repo)
    first = sent(repo)
    assert "return lookup(code, password)" in first and SECRET not in first
    with closing(sqlite3.connect(parse_cache().path)) as database:
        rows = database.execute("SELECT rowid, value FROM entries").fetchall()
        assert sent(repo) == first
        assert database.execute("SELECT rowid, value FROM entries").fetchall() == rows  # nothing was worked out again
    kept = b"".join(value for _, value in rows)
    assert b"fetch_rate" in kept and SECRET.encode() not in kept and b"private_word" not in kept

    repo.commit({"app.py": repo.read("app.py"), "report.py": "from app import total\n\nprint(total('new caller'))\n"})
    repo.edit("app.py", "* 2", "* 3")
    assert "new caller" in sent(repo)


def test_damage_is_harmless(repo, model):
    changed(repo)
    first, file, choose = sent(repo), parse_cache().path, random.Random(0)
    with closing(sqlite3.connect(file)) as database, database:
        rows = database.execute("SELECT rowid, checksum, value FROM entries").fetchall()
        for row, *_ in rows:  # such as "no secrets here", from another file's entry
            database.execute(
                "UPDATE entries SET checksum = ?, value = ? WHERE rowid = ?", (*choose.choice(rows)[1:], row)
            )
    assert sent(repo) == first

    for each in file.parent.glob(f"{file.name}*"):
        each.write_bytes(choose.randbytes(9000))
    assert sent(repo) == first
    assert file.read_bytes().startswith(b"SQLite")

    file.unlink()
    file.mkdir()
    assert sent(repo) == first


def test_it_is_bounded_and_ignores_what_other_code_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 200_000)
    cache = module.ParseCache(tmp_path)
    for number in range(300):
        cache.put((number,), bytes(10_000))
    with closing(sqlite3.connect(cache.path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert cache.get((299,)) and not cache.get((0,)) and cache.path.stat().st_size < 250_000

    monkeypatch.setattr(module, "_code_digest", lambda: b"another version")
    assert cache.get((299,)) is None


def test_a_lock_that_stays_held_is_waited_for_only_once(tmp_path):
    cache = module.ParseCache(tmp_path)
    cache.put(("before",), 1)
    with closing(sqlite3.connect(cache.path, isolation_level=None)) as suspended:
        suspended.execute("BEGIN IMMEDIATE")
        cache.put(("waits",), 2)
        assert cache.get(("before",)) == 1
        cache.put(("does not wait",), 3)
        assert cache._connected().execute("PRAGMA busy_timeout").fetchone() == (0,)
    cache.put(("after",), 4)
    assert (cache.get(("waits",)), cache.get(("after",))) == (None, 4)


def test_the_word_index_is_true_after_any_edits_and_restarts(repo):
    choose, files, python = random.Random(0), {}, all_languages()["python"]
    words = [f"word_{number}" for number in range(6)]
    for step in range(30):
        path = f"file_{choose.randrange(14)}.py"
        if path in files and choose.random() < 0.3:
            del files[path]
            (repo.root / path).unlink()
        else:
            files[path] = choose.sample(words, 2)
            repo.write(path, "def {}():\n    return {}\n".format(*files[path]) + "\n" * step)
        if choose.random() < 0.3:
            word_index._index.cache_clear()
        vocabulary = word_index.Vocabulary(Snapshot(Repository.find(repo.root), PrivacyGate()), python)
        for word in words:
            assert vocabulary.mentioning(word) == sorted(path for path in files if word in files[path])
            assert vocabulary.defining(word) == sorted(path for path in files if word == files[path][0])
