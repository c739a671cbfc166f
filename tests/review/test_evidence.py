"""What the first request already holds."""

# ruff: noqa: E501 (one line for each file of a project)

import json
import re
from collections import Counter

import pytest

from support.brains import shown

# A callee, a namesake of it, the function whose change calls it, a caller and a test. EDIT marks the change.
PROJECTS = {
    "python": {
        "shop/tax.py": "def levy(net):\n    return net * CALLEE\n",
        "old/tax.py": "def levy(net):\n    return NAMESAKE\n",
        "shop/price.py": "from shop.tax import levy\n\ndef price(net):\n    return EDIT\n",
        "web/cart.py": "from shop.price import price\n\ndef cart():\n    return price(CALLER)\n",
        "tests/test_price.py": "from shop.price import price\n\ndef test_price():\n    assert price(TESTED)\n",
    },
    "javascript": {
        "shop/tax.js": "export const levy = (net) => {\n  return net * CALLEE;\n};\n",
        "old/duty.js": "export function levy(net) {\n  return NAMESAKE;\n}\n",
        "shop/price.js": "import { levy } from './tax.js';\nexport function price(net) {\n  return EDIT;\n}\n",
        "web/cart.jsx": "const { price } = require('../shop/price');\nfunction cart() {\n  return price(CALLER);\n}\n",
        "shop/price.test.js": "import { price } from './price';\ntest('adds', () => {\n  price(TESTED);\n});\n",
    },
    "typescript": {
        "shop/tax.ts": "export function levy(net: number): number {\n  return net * CALLEE;\n}\n",
        "old/duty.ts": "export function levy(net: number) {\n  return NAMESAKE;\n}\n",
        "shop/price.ts": "import { levy } from '@/shop/tax';\nexport const price = (net: number) => {\n  return EDIT;\n};\n",
        "web/cart.tsx": "import { price } from '../shop/price';\nexport class Cart {\n  sum() {\n    return price(CALLER);\n  }\n}\n",
        "shop/price.spec.ts": "import { price } from './price';\nit('adds', () => price(TESTED));\n",
    },
    "go": {
        "shop/tax.go": "package shop\n\nfunc levy(net int) int {\n\treturn net * CALLEE\n}\n",
        "old/tax.go": "package old\n\nfunc levy(net int) int {\n\treturn NAMESAKE\n}\n",
        "shop/price.go": "package shop\n\nfunc Price(net int) int {\n\treturn EDIT\n}\n",
        "web/cart.go": 'package web\n\nimport (\n\t"m/shop"\n)\n\nfunc cart() int {\n\treturn shop.Price(CALLER)\n}\n',
        "shop/price_test.go": "package shop\n\nfunc TestPrice(t *T) {\n\tPrice(TESTED)\n}\n",
    },
    "rust": {
        "src/tax.rs": "pub fn levy(net: u32) -> u32 {\n    net * CALLEE\n}\n",
        "src/old.rs": "pub fn levy(net: u32) -> u32 {\n    NAMESAKE\n}\n",
        "src/price.rs": "use crate::tax::levy;\n\npub fn price(net: u32) -> u32 {\n    EDIT\n}\n",
        "src/cart.rs": "use crate::price;\nimpl Cart {\n    fn sum(&self) -> u32 {\n        price::price(CALLER)\n    }\n}\n",
        "tests/price.rs": "use shop::price::price;\n#[test]\nfn adds() {\n    assert_eq!(price(TESTED), 1);\n}\n",
    },
    "java": {
        "shop/Tax.java": "package shop;\nclass Tax {\n  static int levy(int net) {\n    return net * CALLEE;\n  }\n}\n",
        "old/Duty.java": "package old;\nclass Duty {\n  static int levy(int net) {\n    return NAMESAKE;\n  }\n}\n",
        "shop/Price.java": "package shop;\nclass Price extends Tax {\n  int price(int net) {\n    return EDIT;\n  }\n}\n",
        "web/Cart.java": "import shop.Price;\nclass Cart {\n  int sum(Price p) {\n    return p.price(CALLER);\n  }\n}\n",
        "test/shop/PriceTest.java": "package shop;\nclass PriceTest {\n  void adds() {\n    new Price().price(TESTED);\n  }\n}\n",
    },
    "c": {
        "src/tax.h": "int levy(int net);\n",
        "src/tax.c": "int levy(int net)\n{\n    return net * CALLEE;\n}\n",
        "old/duty.c": "static int levy(int net) {\n    return NAMESAKE;\n}\n",
        "src/price.c": '#include "tax.h"\nint price(int net) {\n    return EDIT;\n}\n',
        "web/cart.c": '#include "../src/price.h"\nint cart(void) {\n    return price(CALLER);\n}\n',
        "tests/check.c": '#include "price.h"\nvoid adds(void) {\n    assert(price(TESTED));\n}\n',
    },
    "c++": {
        "src/tax.cpp": "namespace shop {\nint levy(int net) {\n  return net * CALLEE;\n}\n}\n",
        "old/duty.cpp": "int levy(int net) {\n  return NAMESAKE;\n}\n",
        "src/price.cpp": '#include "tax.hpp"\nint Price::price(int net) {\n  return EDIT;\n}\n',
        "web/cart.cpp": '#include "price.hpp"\nint cart(Price *p) {\n  return p->price(CALLER);\n}\n',
        "tests/check.cpp": '#include "price.hpp"\nvoid adds() {\n  Price().price(TESTED);\n}\n',
    },
    "c#": {
        "Shop/Tax.cs": "namespace Shop;\nclass Tax\n{\n    int levy(int net)\n    {\n        return net * CALLEE;\n    }\n}\n",
        "Old/Duty.cs": "class Duty {\n    int levy(int net) {\n        return NAMESAKE;\n    }\n}\n",
        "Shop/Price.cs": "namespace Shop {\nclass Price : Tax {\n    int Gross(int net) {\n        return EDIT;\n    }\n}\n}\n",
        "Web/Cart.cs": "using Shop;\nclass Cart {\n    int Sum(Price p) {\n        return p.Gross(CALLER);\n    }\n}\n",
        "Shop.Tests/PriceTests.cs": "using Shop;\nclass PriceTests {\n    void Adds() {\n        new Price().Gross(TESTED);\n    }\n}\n",
    },
    "ruby": {
        "lib/tax.rb": "module Tax\n  def levy(net)\n    net * CALLEE\n  end\nend\n",
        "old/duty.rb": "def levy(net)\n  NAMESAKE\nend\n",
        "lib/price.rb": "require_relative 'tax'\nclass Price\n  def gross(net)\n    EDIT\n  end\nend\n",
        "web/cart.rb": "def cart\n  Price.new.gross(CALLER)\nend\n",
        "spec/price_spec.rb": "require 'price'\nit 'adds' do\n  subject.gross(TESTED)\nend\n",
    },
    "php": {
        "src/tax.php": "<?php\nfunction levy($net) {\n    return $net * CALLEE;\n}\n",
        "old/duty.php": "<?php\nfunction levy($net) {\n    return NAMESAKE;\n}\n",
        "src/Price.php": "<?php\nclass Price {\n    function gross($net) {\n        return EDIT;\n    }\n}\n",
        "web/Cart.php": "<?php\nuse App\\Price;\nfunction cart(Price $p) {\n    return $p->gross(CALLER);\n}\n",
        "tests/PriceTest.php": "<?php\nuse App\\Price;\nfunction adds($p) {\n    $p->gross(TESTED);\n}\n",
    },
}


def requests(repo, reviewers="security"):
    preview = repo.run("review", "--dry-run", "--only", reviewers, "--format", "json").out
    return [request["text"] for request in json.loads(preview)["requests"]]


def request_after_edit(repo, files):
    """The request for a change of EDIT to CHANGED, in the last of `files`."""
    repo.commit(files)
    repo.edit(list(files)[-1], "EDIT", "CHANGED")
    (request,) = requests(repo)
    return request


@pytest.mark.parametrize("language", PROJECTS)
def test_the_callee_the_caller_and_the_test_are_there_and_a_namesake_is_not(repo, model, language):
    repo.commit(PROJECTS[language])
    path = next(path for path, text in PROJECTS[language].items() if "EDIT" in text)
    repo.edit(path, "EDIT", "levy(1)")
    words = ("CALLEE", "CALLER", "TESTED", "NAMESAKE")
    security, tests = requests(repo, "security,tests")
    assert [word for word in words if word in security] == ["CALLEE", "CALLER"]
    assert [word for word in words if word in tests] == ["CALLEE", "CALLER", "TESTED"]
    assert tests.startswith(security.partition("\nRole: ")[0].rstrip())


def test_a_long_method_is_shown_as_its_class_its_head_the_hunk_and_what_shares_its_names(repo, model):
    body = "".join(f"        step_{n} = {'SHARED / limit' if n == 95 else n}\n" for n in range(600))
    repo.commit({"app.py": f"class Job(Base):\n    def run(self, limit):\n{body}"})
    repo.edit("app.py", "step_40 = 40", "step_40 = limit")
    repo.review("--only", "security")
    text = model.requests[0].text
    assert all(
        part in text for part in ("class Job(Base):", "def run(self, limit):", "step_38", "+        step_40 = limit")
    )
    assert "SHARED" in text.partition("<change path")[2].partition("</change>")[0]
    assert "step_300" not in text


def test_the_callers_of_a_deleted_function_are_shown(repo, model):
    repo.commit({"lib.py": "X = 1\n\ndef gone():\n    pass\n", "app.py": "from lib import gone\n\ngone()\n"})
    repo.write("lib.py", "X = 1\n")
    repo.review("--only", "security")
    assert ("app.py", 3, " ", "gone()") in shown(model.requests[0], "context")


def test_another_language_gets_hunks_with_context(repo, model):
    repo.commit({"run.hs": "".join(f"line {n}\n" for n in range(1, 30))})
    repo.edit("run.hs", "line 15\n", "changed\n")
    repo.review("--only", "security")
    assert [(line, sign) for _, line, sign, _ in shown(model.requests[0])] == [
        *((line, " ") for line in (12, 13, 14)),
        (15, "-"),
        (15, "+"),
        *((line, " ") for line in (16, 17, 18)),
    ]


def test_rule_files_come_nearest_first_and_within_a_budget(repo, model):
    repo.commit(
        {
            "api/REVIEW.md": "NEAR rule\n",
            "web/AGENTS.md": "ELSEWHERE\n",
            "AGENTS.md": "ROOT rule\n",
            ".github/copilot-instructions.md": "COPILOT rule\n",
            ".cursor/rules/a.mdc": "---\nglobs: *.ts\n---\nELSEWHERE\n",
            ".cursor/rules/b.mdc": "---\nglobs: **/*.py\n---\nCURSOR rule\n" + "filler\n" * 9000,
        }
    )
    repo.write("api/app.py", "x = 1\n")
    repo.review("--only", "security")
    text = model.requests[0].text
    places = [text.index(word) for word in ("NEAR", "ROOT", "COPILOT", "CURSOR", "the rest is left out")]
    assert (places, "ELSEWHERE" in text) == (sorted(places), False)
    assert len(text) < 12_000


@pytest.mark.parametrize(
    "files",
    [
        {
            "base.py": "class Base:\n    def run(self):\n        NEEDED = self.step()\n    def step(self): pass\n",
            "job.py": "from base import Base\nclass Job(Base):\n    def step(self):\n        return EDIT\n",
        },
        {
            "cache.py": "def now():\n    return NEEDED\ndef put(ttl):\n    return now() + ttl\n",
            "app.py": "from cache import put\nput(EDIT)\n",
        },
        {"text.properties": "a=b\nquota.full=NEEDED\n", "app.js": "say('quota.full', EDIT);\n"},
        {
            "Disk.java": "class Disk {\n  State read() {\n    return State.values()[NEEDED];\n  }\n}\n",
            "State.java": "enum State {\n  OPEN,\n  EDIT,\n  SHUT\n}\n",
        },
        {
            "pipe/pipe.go": "package pipe\n\ntype Sink interface {\n\t// NEEDED\n\tWrite(b []byte) error\n}\n",
            "out/file.go": "package out\n\nfunc (f *file) Write(b []byte) error {\n\treturn EDIT\n}\n",
        },
    ],
    ids=["base's caller", "callee's helper", "string key", "enum's user", "implicit interface"],
)
def test_code_that_the_change_is_tied_to_without_naming_it(repo, model, files):
    assert "NEEDED" in request_after_edit(repo, files)


# In each, the change calls `get` on a receiver whose type only a declaration tells. A second class has a `get` too.
RECEIVERS = {
    "go, by the slice of a loop": {
        "s/get.go": "package s\n\ntype Disk struct{}\n\nfunc (d *Disk) Get() {\n\tNEEDED()\n}\n\nfunc (n *Net) Get() {\n\tNAMESAKE()\n}\n",
        "s/app.go": "package s\n\nfunc load(all []*Disk) {\n\tfor _, x := range all {\n\t\tx.Get(EDIT)\n\t}\n}\n",
    },
    "rust, by the vector of a loop": {
        "src/stores.rs": "pub struct Disk;\nimpl Disk {\n    pub fn get(&self) {\n        NEEDED;\n    }\n}\npub struct Net;\nimpl Net {\n    pub fn get(&self) {\n        NAMESAKE;\n    }\n}\n",
        "src/app.rs": "use crate::stores::{Disk, Net};\nfn load(all: &Vec<Disk>) {\n    for x in all.iter() {\n        x.get(EDIT);\n    }\n}\n",
    },
    "python, by the list of a loop": {
        "stores.py": "class Disk:\n    def get(self):\n        NEEDED\n\nclass Net:\n    def get(self):\n        NAMESAKE\n",
        "app.py": "from stores import Disk, Net\n\ndef load(all: list[Disk]):\n    for x in all:\n        x.get(EDIT)\n",
    },
    "python, by a parameter": {
        "stores.py": "class Disk:\n    def get(self):\n        NEEDED\n\nclass Net:\n    def get(self):\n        NAMESAKE\n",
        "app.py": "from stores import Disk, Net\n\ndef load(x: Disk):\n    return x.get(EDIT)\n",
    },
    "python, by a constructor and a base": {
        "stores.py": "class Base:\n    def get(self):\n        NEEDED\n\nclass Disk(Base):\n    pass\n\nclass Net:\n    def get(self):\n        NAMESAKE\n",
        "app.py": "import stores\n\nclass App:\n    def __init__(self):\n        self.x = stores.Disk()\n\n    def load(self):\n        return self.x.get(EDIT)\n",
    },
    "python, by a return type": {
        "stores.py": "class Disk:\n    def get(self):\n        NEEDED\n\nclass Net:\n    def get(self):\n        NAMESAKE\n\ndef connect() -> Disk: ...\n",
        "app.py": "from stores import connect\n\ndef load():\n    x = connect()\n    return x.get(EDIT)\n",
    },
    "typescript, by a field": {
        "stores.ts": "export class Disk {\n  get() {\n    NEEDED;\n  }\n}\nexport class Net {\n  get() {\n    NAMESAKE;\n  }\n}\n",
        "app.ts": "import { Disk, Net } from './stores';\nclass App {\n  private x: Disk;\n  load() {\n    return this.x.get(EDIT);\n  }\n}\n",
    },
    "go, by a field of the receiver": {
        "s/types.go": "package s\n\ntype Disk struct{}\n\ntype Net struct{}\n\ntype App struct {\n\tx *Disk\n}\n",
        "s/get.go": "package s\n\nfunc (d *Disk) Get() {\n\tNEEDED()\n}\n\nfunc (n *Net) Get() {\n\tNAMESAKE()\n}\n",
        "s/app.go": "package s\n\nfunc (a *App) load() {\n\ta.x.Get(EDIT)\n}\n",
    },
    "go, through an interface": {
        "s/store.go": "package s\n\ntype Store interface {\n\tGet(key string) error\n}\n",
        "disk/disk.go": "package disk\n\nfunc (d *Disk) Get(key string) error {\n\treturn NEEDED\n}\n",
        "s/app.go": "package s\n\nfunc load(x Store) {\n\tx.Get(EDIT)\n}\n",
    },
    "rust, by a constructor": {
        "src/stores.rs": "pub struct Disk;\nimpl Disk {\n    pub fn get(&self) {\n        NEEDED;\n    }\n}\npub struct Net;\nimpl Net {\n    pub fn get(&self) {\n        NAMESAKE;\n    }\n}\n",
        "src/app.rs": "use crate::stores::{Disk, Net};\nfn load() {\n    let x = Disk::new();\n    x.get(EDIT);\n}\n",
    },
    "java, by a field and an implementation": {
        "s/Store.java": "interface Store {\n  int get(int key);\n}\n",
        "s/Disk.java": "class Disk implements Store {\n  public int get(int key) {\n    return NEEDED;\n  }\n}\n",
        "s/Net.java": "class Net {\n  int get(int key) {\n    return NAMESAKE;\n  }\n}\n",
        "s/App.java": "class App {\n  private final Store x;\n\n  int load() {\n    return x.get(EDIT);\n  }\n}\n",
    },
    "c++, with the body apart": {
        "s/stores.h": "class Disk {\n  int get(int key);\n};\nclass Net {\n  int get(int key);\n};\n",
        "s/stores.cpp": '#include "stores.h"\nint Disk::get(int key) {\n  return NEEDED;\n}\nint Net::get(int key) {\n  return NAMESAKE;\n}\n',
        "s/app.cpp": '#include "stores.h"\nint load(Disk &x) {\n  return x.get(EDIT);\n}\n',
    },
    "ruby, by an instance variable": {
        "disk.rb": "class Disk\n  def get(key)\n    NEEDED\n  end\nend\n",
        "net.rb": "class Net\n  def get(key)\n    NAMESAKE\n  end\nend\n",
        "app.rb": "class App\n  def initialize\n    @x = Disk.new\n  end\n\n  def load\n    @x.get(EDIT)\n  end\nend\n",
    },
    "php, by a parameter": {
        "Disk.php": "<?php\nclass Disk {\n    function get($key) {\n        return NEEDED;\n    }\n}\n",
        "Net.php": "<?php\nclass Net {\n    function get($key) {\n        return NAMESAKE;\n    }\n}\n",
        "app.php": "<?php\nfunction load(Disk $x) {\n    return $x->get(EDIT);\n}\n",
    },
    "kotlin, by a parameter": {
        "Disk.kt": "class Disk {\n    fun read(key: Int) {\n        NEEDED()\n    }\n}\n",
        "Net.kt": "class Net {\n    fun read(key: Int) {\n        NAMESAKE()\n    }\n}\n",
        "App.kt": "fun load(x: Disk) {\n    x.read(EDIT)\n}\n",
    },
}  # fmt: skip


@pytest.mark.parametrize("case", RECEIVERS)
def test_a_method_is_found_by_its_receivers_type(repo, model, case):
    request = request_after_edit(repo, RECEIVERS[case])
    assert ("NEEDED" in request, "NAMESAKE" in request) == (True, False)


@pytest.mark.parametrize(
    "files",
    [
        {
            "cache.py": "class Cache:\n    def get(self, key):\n        NAMESAKE\n",
            "app.py": "from cache import Cache\n\ndef load(options):\n    return options.get(EDIT)\n",
        },
        {
            "s/pool.go": "package s\n\nfunc (p *Pool) Close() {\n\tNAMESAKE()\n}\n",
            "s/app.go": 'package s\n\nimport "os"\n\nfunc done(f *os.File) {\n\tf.Close(EDIT)\n}\n',
        },
        {
            "Packet.java": "class Packet {\n  int data = NAMESAKE;\n}\n",
            "App.java": "class App {\n  int load(int data) {\n    return data + EDIT;\n  }\n}\n",
        },
        {
            "log.c": 'void warn(void) {\n    say("do not call net_price() here", NAMESAKE);\n}\n',
            "price.c": "int net_price(void) {\n    return EDIT;\n}\n",
        },
        {
            "typeshed/stdlib/os.pyi": "def getcwd() -> NAMESAKE: ...\n",
            "app.py": "import os\n\ndef here():\n    return os.getcwd(EDIT)\n",
        },
        {
            "deps/compat/stdint.h": "#define UINT64_MAX NAMESAKE\n",
            "src/id.c": "#include <stdint.h>\nint last(void) {\n    return UINT64_MAX - EDIT;\n}\n",
        },
        {
            "lib/cop/signal.rb": "class Signal\n  def allow(name)\n    NAMESAKE\n  end\nend\n",
            "spec/app_spec.rb": "def prepare(app)\n  allow(app, EDIT)\nend\n",
        },
        {
            "vendor/x/unix/aix.go": "package unix\n\nconst X_OK = NAMESAKE\n",
            "app/app.go": 'package app\n\nimport "x/unix"\n\nfunc run() int {\n\treturn unix.X_OK + EDIT\n}\n',
        },
        {
            "disks.c": "enum { COL_NAME, COL_SIZE };\nint width(int column) {\n    return column == COL_NAME ? NAMESAKE : 0;\n}\n",
            "users.c": "enum { COL_NAME, COL_UID };\nint first(void) {\n    return COL_NAME + EDIT;\n}\n",
        },
        {
            "src/rows.rs": "pub struct Rows;\nimpl Rows {\n    pub fn with_capacity(n: u32) {\n        NAMESAKE;\n    }\n}\n",
            "src/app.rs": "use crate::SmallVec;\nfn load() {\n    SmallVec::with_capacity(EDIT);\n}\n",
        },
        {
            "app.py": "from cache import Cache\n\ndef load(options):\n    return options.get(NAMESAKE)\n",
            "cache.py": "class Cache:\n    def get(self, key):\n        EDIT\n",
        },
    ],
    ids=[
        "unknown receiver",
        "library's type",
        "local variable",
        "word of a message",
        "stub",
        "vendored macro",
        "another class's method",
        "vendored constant",
        "another enum's case",
        "another type's constructor",
        "caller of another get",
    ],
)
def test_a_match_by_bare_name_is_left_out(repo, model, files):
    assert "NAMESAKE" not in request_after_edit(repo, files)


FILLER = "".join(f"    filler_number_{n} = some_long_computation({n}, {n})\n" for n in range(120))

RELATIONS = {
    "a statement like the removed one": {
        "export.py": "def export(job):\n    job.runner.submit(job.payload, NEEDED)\n",
        "app.py": "def start(job):\n    job.runner.submit(job.payload, EDIT)\n",
    },
    "the same function for another platform": {
        "sys/lock_windows.go": "package sys\n\nfunc lockFile() int {\n\treturn NEEDED\n}\n",
        "sys/lock_unix.go": "package sys\n\nfunc lockFile() int {\n\treturn EDIT\n}\n",
    },
    "its inverse": {
        "codec.py": "def decode_row(text):\n    return NEEDED\n\ndef encode_row(row):\n    return EDIT\n",
    },
    "an override of the callee": {
        "big.py": "from app import Reader\n\nclass Big(Reader):\n    def reject(self, why):\n        NEEDED\n",
        "app.py": "class Reader:\n    def reject(self, why):\n        print(why)\n        print(why)\n\n    def read(self):\n        self.reject(EDIT)\n",
    },
    "a struct literal that sets the field": {
        "src/job.rs": "pub struct Job {\n    pub retries: u32,\n}\nimpl Job {\n    pub fn new() -> Self {\n        Self {\n            retries: 3 * NEEDED,\n        }\n    }\n}\n",
        "src/app.rs": "use crate::job::Job;\nfn left(job: &Job) -> u32 {\n    job.retries - EDIT\n}\n",
    },
    "a crate with a hyphen in its name": {
        "crates/text-tools/src/wrap.rs": "pub fn fold(width: u32) {\n    NEEDED;\n}\n",
        "crates/app/src/main.rs": "use text_tools::fold;\nfn main() {\n    fold(EDIT);\n}\n",
    },
    "through two wrappers": {
        "low.py": "def write_all(text):\n    NEEDED\n",
        "mid.py": "from low import write_all\n\ndef store(text):\n    write_all(text)\n\ndef save(text):\n    store(text)\n",
        "app.py": "from mid import save\n\ndef run():\n    save(EDIT)\n",
    },
    "where a long caller uses the result": {
        "app.py": f"from rows import read_rows\n\ndef run():\n    rows = read_rows()\n{FILLER[:1000].rpartition('    f')[0]}    NEEDED(rows)\n",
        "rows.py": "def read_rows():\n    return EDIT\n",
    },
    "who sets a field, in another file": {
        "cli.py": "def parse(settings):\n    settings.retry_limit = NEEDED\n",
        "app.py": "def run(settings):\n    return settings.retry_limit + EDIT\n",
    },
    "who reads a field": {
        "Gate.java": "class Gate {\n  boolean open;\n\n  int pass() {\n    return open ? NEEDED : 0;\n  }\n\n  void shut() {\n    open = EDIT;\n  }\n}\n",
    },
    "who reads a private field": {
        "gate.js": "class Gate {\n  #open;\n\n  pass() {\n    return this.#open && NEEDED;\n  }\n\n  shut() {\n    this.#open = EDIT;\n  }\n}\n",
    },
    "who reads a nested field": {
        "timer.c": "int due(struct job *j) {\n    return j->limits.time > NEEDED;\n}\n",
        "job.c": "void start(struct job *job) {\n    job->limits.time = EDIT;\n}\n",
    },
    "what assigns over a method": {
        "patch.py": "from job import Job\n\ndef quiet(job: Job):\n    job.report = lambda: NEEDED\n",
        "job.py": "class Job:\n    def report(self):\n        return EDIT\n",
    },
    "an override": {
        "fast.py": "from job import Job\n\nclass Fast(Job):\n    def step(self):\n        return NEEDED\n",
        "job.py": "class Job:\n    def step(self):\n        return EDIT\n",
    },
    "another implementation": {
        "Store.java": "interface Store {\n  int get();\n}\n",
        "Net.java": "class Net implements Store {\n  public int get() {\n    return NEEDED;\n  }\n}\n",
        "Disk.java": "class Disk implements Store {\n  public int get() {\n    return EDIT;\n  }\n}\n",
    },
    "a function that takes an enum": {
        "edge.c": "static int count;\nint find_edge(enum side side) {\n    return NEEDED;\n}\n",
        "app.c": "int run(void) {\n    return find_edge(EDIT);\n}\n",
    },
    "a static method of a class with a private constructor": {
        "util/Flags.java": "class Flags {\n  private Flags() {}\n\n  static int read(int key) {\n    return NEEDED;\n  }\n}\n",
        "app/App.java": "import util.Flags;\nclass App {\n  int run() {\n    return Flags.read(EDIT);\n  }\n}\n",
    },
    "a long function under a long comment": {
        "big.c": f"/* {'words ' * 400} */\nint big_job(int n) {{\n    NEEDED();\n{FILLER.replace(')', ');')}}}\n",
        "app.c": "int run(void) {\n    return big_job(EDIT);\n}\n",
    },
    "a method that lacks the new field": {
        "Key.java": "class Key {\n  final String host;\n  final Object port;\n  boolean isEDIT;\n\n  int hash() {\n    return NEEDED(host, port);\n  }\n}\n",
    },
    "a clean-up in another file that lacks the new field": {
        "conn.c": '#include "conn.h"\nvoid start(struct conn *c) {\n    c->log_CHANGED = make();\n}\nvoid stop(struct conn *c) {\n    drop(c->input);\n    drop(c->output, NEEDED);\n}\n',
        "conn.h": "struct conn {\n    struct in_buffer *input;\n    struct out_buffer *output;\n    struct log *log_EDIT;\n};\n",
    },
    "what a callee of the same name hands on to": {
        "disk.py": "class Disk:\n    def save(self, text):\n        NEEDED\n",
        "store.py": "from disk import Disk\n\nclass Store:\n    def __init__(self):\n        self.disk = Disk()\n\n    def save(self, text):\n        self.disk.save(text)\n",
        "app.py": "from store import Store\n\ndef run(store: Store):\n    store.save(EDIT)\n",
    },
    "who reads what a setter keeps": {
        "job.py": "class Job:\n    def set_limit(self, limit):\n        self.time_limit = limit\n\n    def run(self):\n        return self.time_limit > NEEDED\n",
        "app.py": "from job import Job\n\ndef start(job: Job):\n    job.set_limit(EDIT)\n",
    },
    "who calls the getter of a changed field": {
        "report.py": "from job import Job\n\ndef report(job: Job):\n    return job.rows() + NEEDED\n",
        "job.py": "class Job:\n    def rows(self):\n        return self.found\n\n    def load(self):\n        self.found = EDIT\n",
    },
    "what tests a flag of a C enum": {
        "flags.h": "enum flags {\n    SYNC_TRIM = 1,\n    NO_OFFLOAD = 2,\n};\n",
        "queue.c": '#include "flags.h"\nint queue(int flags) {\n    return flags & SYNC_TRIM ? NEEDED : 0;\n}\n',
        "engine.c": '#include "flags.h"\nint engine(void) {\n    return SYNC_TRIM | EDIT;\n}\n',
    },
    "what matches a case of a Rust enum": {
        "src/menu.rs": "pub enum Command {\n    Open(bool),\n    Toggle,\n}\npub fn apply(c: Command) {\n    if let Command::Open(open) = c {\n        NEEDED;\n    }\n}\n",
        "src/app.rs": "use crate::menu::Command;\nfn click() -> Command {\n    Command::Open(EDIT)\n}\n",
    },
    "the end of the branch that tests a changed field": {
        "gate.py": "def walk(gate):\n    if gate.is_open:\n" + "".join(f"        step({n})\n" for n in range(9)) + "        NEEDED\n",
        "app.py": "def shut(gate):\n    gate.is_open = EDIT\n",
    },
    "a method on a prototype": {
        "client.js": "Client.prototype.cancelEvent = function (event) {\n  NEEDED;\n};\n",
        "call.js": "export function hangUp(client) {\n  client.cancelEvent(EDIT);\n}\n",
    },
    "a function that is defined far away in the same long function": {
        "worker.js": f"function serve() {{\n  function finishTask(task) {{\n    NEEDED;\n  }}\n{FILLER * 2}  finishTask(EDIT);\n}}\n",
    },
    "a table of handlers that a header declares by their type": {
        "include/commands.h": "typedef int command(int n);\ncommand set_font;\n",
        "table.c": '#include "commands.h"\nstruct row rows[] = {{NEEDED, set_font}};\n',
        "commands/font.c": '#include "commands.h"\nint set_font(int n) {\n    return EDIT;\n}\n',
    },
    "a call in a chain that breaks after the dot": {
        "ui/view.go": "package ui\n\nfunc show(c Common) {\n\tc.Git().Loader.\n\t\tLoadStash(NEEDED)\n}\n",
        "git/loader.go": "package git\n\nfunc (l *Loader) LoadStash(n int) int {\n\treturn EDIT\n}\n",
    },
    "a call through a module that is only declared": {
        "src/main.rs": "mod migrate;\nfn main() {\n    migrate::run(NEEDED);\n}\n",
        "src/migrate.rs": "pub fn run(n: u32) {\n    EDIT;\n}\n",
    },
    "a method of a small object literal": {
        "ui.js": "function make() {\n  return {\n    readSetting(name) {\n      return NEEDED;\n    },\n  };\n}\nfunction start(ui) {\n  ui.readSetting(EDIT);\n}\n",
    },
    "a method of a large object literal": {
        "ui.js": f"const UI = {{\n  readSetting(name) {{\n    return NEEDED;\n  }},\n  other() {{\n{FILLER}  }},\n  start() {{\n    UI.readSetting(EDIT);\n  }},\n}};\n",
    },
    "a method behind a library's pointer": {
        "src/window.rs": "pub struct Window;\nimpl Window {\n    pub fn adjust_size(&self, n: u32) {\n        NEEDED;\n    }\n}\n",
        "src/app.rs": "use crate::window::Window;\nuse pool::Handle;\nfn resize(window: Handle) {\n    window.adjust_size(EDIT);\n}\n",
    },
    "the caller in the tenth file": {
        **{f"use_{n}.py": "from price import net_price\n\ndef cart():\n    return net_price(1)\n" for n in range(9)},
        "use_9.py": "from price import net_price\n\ndef cart():\n    return net_price(NEEDED)\n",
        "price.py": "def net_price(n):\n    return EDIT\n",
    },
    "a plain word between quotes in the same file": {
        "modes.py": "def run(job):\n    return job['quick'] and NEEDED\n\ndef defaults():\n    return {'quick': EDIT}\n",
    },
    "the uses of a name that is now imported from elsewhere": {
        "app.py": "from EDIT import quote\n\ndef link(text):\n    return quote(text) + NEEDED\n",
    },
    "a call in a template's attribute": {
        "List.vue": '<script>\nimport { saveAll } from "./save";\n</script>\n<template>\n  <a @click="saveAll(1, NEEDED)" />\n</template>\n',
        "save.js": "export function saveAll() {\n  return EDIT;\n}\n",
    },
    "a macro": {
        "limits.h": "#define MAX_JOBS NEEDED\n",
        "job.c": '#include "limits.h"\nint room(void) {\n    return MAX_JOBS - EDIT;\n}\n',
    },
    "an option's other users": {
        "run.py": "def run(options):\n    return options['dry_run'] and NEEDED\n",
        "cli.py": "def defaults():\n    return {'dry_run': EDIT}\n",
    },
}  # fmt: skip


@pytest.mark.parametrize("case", RELATIONS)
def test_the_code_that_decides_a_change_is_shown(repo, model, case):
    assert "NEEDED" in request_after_edit(repo, RELATIONS[case])


def test_a_callee_that_is_a_little_too_long_is_shown_to_its_end_in_a_full_request(repo, model):
    body = "".join(FILLER.splitlines(keepends=True)[:28])
    library = "".join(f"def helper_{n}(value):\n{body}    return END\n\n" for n in range(48))
    repo.commit({"lib.py": library, "app.py": callers(48, 1)})
    repo.write("app.py", callers(48, 2))
    (request,) = requests(repo)
    assert 5 < request.count("def helper_") == request.count("return END") < 48


def test_a_place_that_lacks_the_same_addition_is_shown(repo, model):
    loop = "def {}(event):\n    for binding in settings.bindings.active():\n        {}\n"
    repo.commit({"scroll.py": loop.format("scroll", "NEEDED"), "press.py": loop.format("press", "fire()")})
    repo.edit("press.py", "        fire()", "        check(event)\n        fire()")
    assert "NEEDED" in requests(repo)[0]


def test_a_vendored_function_is_shown_but_not_what_it_calls(repo, model):
    library = (
        "package trace\n\nfunc Note(text string) {\n\temit(NEEDED)\n}\n\nfunc emit(text string) {\n\tDEEPER()\n}\n"
    )
    app = 'package app\n\nimport "x/trace"\n\nfunc run() {\n\ttrace.Note(EDIT)\n}\n'
    request = request_after_edit(repo, {"vendor/x/trace/trace.go": library, "app/app.go": app})
    assert ("NEEDED" in request, "DEEPER" in request) == (True, False)


def test_what_a_removed_line_called_is_shown(repo, model):
    app = "from auth import check_owner\n\ndef delete(user):\n    check_owner(user)\n    return 1\n"
    repo.commit({"auth.py": "def check_owner(user):\n    NEEDED\n", "app.py": app})
    repo.edit("app.py", "    check_owner(user)\n", "")
    assert "NEEDED" in requests(repo)[0]


def test_a_call_that_is_added_a_second_time_is_followed_and_a_distant_one_is_not(repo, model):
    library = "def unlock():\n    NEEDED\n\ndef distant():\n    further()\n\ndef further():\n    FAR\n"
    steps = "".join(f"    step_{n}()\n" for n in range(5))
    app = f"from lib import distant, unlock\n\ndef run():\n    unlock()\n    distant()\n{steps}"
    repo.commit({"lib.py": library, "app.py": app})
    repo.write("app.py", f"{app}    unlock()\n")
    (request,) = requests(repo)
    assert ("NEEDED" in request, "FAR" in request) == (True, False)


def test_a_new_function_is_shown_with_the_older_one_most_like_it(repo, model):
    unlike = "".join(f"def other_{n}():\n    return {n}\n\n" for n in range(5))
    app = f"def show_order(request):\n    NEEDED(request)\n    return render(request)\n\n{unlike}"
    repo.commit({"app.py": app})
    repo.write("app.py", f"{app}def show_invoice(request):\n    return render(request)\n")
    assert "NEEDED" in requests(repo)[0]


@pytest.mark.parametrize(
    ("other", "claimed"), [("", True), ("def late(anything):\n    return anything.net_price()\n", False)]
)
def test_all_callers_are_said_to_be_shown_only_if_no_other_code_has_the_name(repo, model, other, claimed):
    caller = "from price import net_price\n\ndef cart():\n    return net_price()\n"
    files = {"cart.py": caller, "other.py": other, "price.py": "def net_price():\n    return EDIT\n"}
    assert ("may call one: net_price" in request_after_edit(repo, files)) == claimed


@pytest.mark.parametrize(("other", "claimed"), [("", True), ("from price import net_price\n", False)])
def test_a_removed_name_is_said_to_have_no_other_use_unless_it_is_imported(repo, model, other, claimed):
    repo.commit({"other.py": other, "price.py": "RATE = 1\n\ndef net_price():\n    return 1\n"})
    repo.write("price.py", "RATE = 1\n")
    assert ("may call one: net_price" in requests(repo)[0]) == claimed


def test_the_reviewer_of_tests_is_told_what_a_search_of_the_test_files_found(repo, model):
    app = "def net_price():\n    return 1\n\ndef net_weight():\n    return 1\n"
    repo.commit({"app.py": app, "tests/test_app.py": "from app import net_price\n", "tests/test_b.py": "net_price()\n"})
    repo.write("app.py", app.replace("1", "2"))
    security, tests = requests(repo, "security,tests")
    assert (
        '- net_price is in "tests/test_app.py" and 1 more\n- Not found by name, which does not prove them untested: net_weight\n'
        in tests
    )
    assert ("may also reach the code" in tests, "test files" in security) == (True, False)


def large_library(count):
    body = "".join(f"    value = value * {n} + len(str(value)) - some_other_long_name\n" for n in range(20))
    return "".join(f"def helper_{n}(value):\n{body}    return 'END_{n}'\n\n" for n in range(count))


def callers(count, edited):
    calls = (" + ".join(f"lib.helper_{n}({edited})" for n in range(first, first + 8)) for first in range(0, count, 8))
    return "import lib\n\n" + "".join(f"def user_{n}():\n    return {call}\n\n" for n, call in enumerate(calls))


def test_evidence_fills_one_request_and_no_line_is_sent_twice(repo, model):
    repo.commit({"lib.py": large_library(48), "app.py": callers(48, 1)})
    repo.write("app.py", callers(48, 2))
    (request,) = requests(repo)
    assert 8_000 < len(request) / 4 <= 10_000
    assert all(f"def helper_{first}(" in request for first in range(0, 48, 8))  # something for every unit
    repo.review("--only", "security")
    rows = [*shown(model.requests[0]), *shown(model.requests[0], "context")]
    assert max(Counter((path, line) for path, line, sign, _ in rows if sign != "-").values()) == 1


def test_a_review_lapses_with_the_evidence_that_it_was_shown_and_with_no_other(repo, model):
    library = large_library(48)
    repo.commit({"lib.py": library, "app.py": callers(48, 1)})
    repo.write("app.py", callers(48, 2))
    repo.review("diff", "--only", "security")
    sent = {int(number) for number in re.findall(r"def helper_(\d+)", model.requests[0].text)}

    def asked_after_editing(helper):
        repo.write("lib.py", library.replace(f"def helper_{helper}(value)", f"def helper_{helper}(value=0)"))
        changes = (re.findall(r"(?s)<change path.*?</change>", request) for request in requests(repo))
        return re.findall(r"def user_\d+", "".join(map("".join, changes)))

    assert asked_after_editing(min(set(range(48)) - sent)) == []
    assert asked_after_editing(max(sent)) == [f"def user_{max(sent) // 8}"]


def test_an_edit_to_a_test_concerns_only_the_reviewer_of_tests(repo, model):
    test = "from app import label\n\ndef test_label():\n    assert label('a')\n"
    repo.commit({"app.py": "def label(name):\n    return name\n", "tests/test_app.py": test})
    repo.review("path", "app.py")
    model.requests.clear()
    repo.edit("tests/test_app.py", "'a'", "'b'")
    repo.review("path", "app.py")
    assert [request.role for request in model.requests] == ["tests"]


def test_a_review_holds_when_the_change_around_it_grows(repo, model):
    others = "".join(f"def other_{n}():\n    return {n}\n\n" for n in range(90))
    repo.commit({"lib.py": large_library(8), "app.py": callers(8, 1)})
    repo.write("app.py", callers(8, 2))
    repo.review("--only", "security")
    repo.write("others.py", others)
    assert not any('<change path="app.py"' in request for request in requests(repo))
