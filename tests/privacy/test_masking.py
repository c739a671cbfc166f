"""Secrets are masked, and code is not."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from review_squad.languages.table import all_languages
from review_squad.privacy.secrets import find_secrets, masked
from review_squad.privacy.secrets.dialects import Format, syntax_of
from support.secret_forms import FORMS, forms

KEY = "Vq3kZ8mWx1TbR7nYc5Ld9HsP2fGj6uAe"


def shown(path, text):
    return masked(text, find_secrets(text, path))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("file", ["secret_forms.txt", "more_secret_forms.txt", "everyday_secret_forms.txt"])
def test_ordinary_ways_to_write_a_secret_are_masked(file, seed):
    cases = list(forms(seed, FORMS.with_name(file)))
    missed = [form.shown for form in cases if not form.is_masked]
    assert len(missed) <= 0.02 * len(cases), missed


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'password = request.form["pw1"]\ntoken = headers.get("X-Session")\nsecret = vault.read("shop")'),
        ("a.py", "sql = f\"SELECT 1 WHERE password='{given2pw}' AND token={row['t0k3n']}\""),
        ("a.py", "sql = \"SELECT 1 WHERE password='%s'\" % given\nq = 'password={}'.format(given)"),
        ("a.py", 'raise InvalidPassword("this keystore has no password")'),
        ("a.py", 'password = input("Password: ")\nfields = ["password", "email"]\nPASSWORD_FIELD = "pwd"'),
        ("a.py", 'password = os.environ["SHOP_DB"]\nACCESS_TOKEN = "access_token"\nkey = "user_id"'),
        ("a.py", 'errors = {"password": "Must be 8 characters"}\nalgorithm = {"key": "pbkdf2_sha256"}'),
        ("a.py", f"password = {KEY}\n{KEY}(1)"),
        ("a.js", "const q = `password=${body.p4ss1word}&x=${f(`token=${t0k3n9}`)}`;"),
        ("a.py", 'class ApiKey:\n    """Names a caller."""\ndef f(password):\n    """Logs in."""'),
        ("a.js", "const q = 'password=' + p4ss1word + '&user=' + name;"),
        ("a.js", 'const text = { newPassword: "New password", repeatPassword: "Repeat" }; token === "utf8";'),
        ("a.js", "fetch(url, { credentials: 'include', headers: { Authorization: `Bearer ${token}` } });"),
        ("a.java", 'String q = "UPDATE u SET password=\'"+given1+"\' WHERE id="+id2;'),
        ("a.java", 'String password = row.getString("pw_column"); char c = \'"\'; int token = a1b2c3d4;'),
        ("a.kt", 'val q = "password=$given1x AND secret=${form.s3cr3t}"'),
        ("a.kt", 'connect(password = password, host = "primary")'),
        ("a.js", 'login({ password: given, mode: chosen || "strict" });'),
        ("a.swift", 'let q = "password=\\(field1.text)"'),
        ("a.cs", 'var q = $"Password={given1x};User={name}";'),
        ("a.rb", 'q = "password=#{params[:p4ss1]}"'),
        ("a.php", "<?php $q = \"password='$given1' OR token={$row->t0k3n}\";"),
        ("a.go", 'dsn := fmt.Sprintf("user=%s password=%s", u, p)\nPassword string `json:"password"`'),
        ("a.rs", 'let url = format!("postgres://{user}:{password}@{host}");'),
        ("a.go", 'Secret *Secret `name:"secret" group:"Storage"`'),
        ("a.json", '{"Set a new password": "Neues Kennwort setzen"}'),
        ("a.rb", "ok ? 'PASS' : 'FAIL' # see GCPAppHubServiceIDKey"),
        ("a.dart", "final q = 'password=$given1x';"),
        ("a.ex", 'q = "password=#{given1x}"'),
        ("a.lua", "local password = args.p4ss1word"),
        ("a.sql", "UPDATE users SET password = crypt(given1, salt2) WHERE token = t0k3n;"),
        ("a.tf", 'password = module.db1.password\nsecret = "${var.s3cr3t}"'),
        ("a.ps1", '$password = Read-Host\n$q = "password=$given1x"'),
        ("a.vue", '<Login :password="form.pw1" @token="save1" />'),
        ("a.svelte", '<Login password="{form.pw1}" />'),
        ("a.sh", 'PASSWORD=$(cat file1)\nTOKEN="$1"\nSECRET="$user:$given"\nmysql -p"$PW" --password=$given1'),
        ("a.sh", 'read -p "Password: " password && echo "done"\ndocker login --password-stdin registry'),
        ("Makefile", "PASSWORD := $(shell cat file1)"),
        ("Dockerfile", "ARG DB_PASSWORD\nENV DB_PASSWORD=$DB_PASSWORD"),
        ("a.yaml", "password: ${{ secrets.DB1 }}\ntoken: !Ref Token1\nsecret:\n  name: shop\nsecrets:\n  - db"),
        ("a.yaml", "permissions:\n  id-token: write\nkey: cache-v2\npassword: '{{ vault_pw }}'\nsecrets: inherit"),
        ("a.json", '{"password": {"type": "string"}, "api_key": null, "integrity": "sha512-' + KEY + '=="}'),
        ("a.html", '<input type="password" name="password" id="login" placeholder="Password">'),
        ("a.java", 'SecretKeyFactory.getInstance("PBKDF2WithHmacSHA1"); byte[] secret = s.getBytes("UTF-16LE");'),
        ("a.php", "<?php $password = hash('md5', $given); $rules = ['password' => 'required|min:4'];"),
        ("a.json", '{"dependencies": {"check-password": "2.0.1", "minipass": "^7.0.3"}}'),
        ("a.sh", "docker run -e DB_PASSWORD shop:2.1"),
        ("a.py", 'monkey = "Bubbles1983"\nraise AuthError(password, "could not reach that server")'),
        ("a.sh", "docker run -u root -p 8080:80 shop\nssh -p 2222 host\ndocker run --user 1000:1000 -w /srv shop"),
        ("a.sh", 'twine upload -u ci -p "$given1"\nsudo -u app mkdir -p build2/out\nsqlplus shop/$PW@orcl'),
        ("a.js", 'const rows = [{ name: "password", type: "text" }, { name: "role", value: "guest" }];'),
        ("a.py", 'cipher = encrypt(data, "aes-256-cbc")\nkey = "XMLHttpRequest"  # the API key is never checked'),
        ("a.go", 'check := Result{Name: "secret", Passed: true, Value: "configured"}'),
        ("a.unknown", 'user.password = hash(form.password)\nq = "password=" + given + " limit 1"'),
        ("", "The password is compared with `==`, and the token: it is never checked. Pass --password to set it."),
        ("", 'It builds "password="+userInput+" LIMIT 1", and calls connect(password=given, token=token).'),
        ("", "The password is hashed with pbkdf2_sha256, and `password: str` is logged at auth.py:120."),
        ("", "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 moved the secret to OAuth2ClientCredentials."),
        ("", "test_password_reset_v2 PASSED\nAbstractX509KeyManagerFactoryBean2 550e8400-e29b-41d4-a716-446655440000"),
    ],
)
def test_code_and_talk_of_secrets_stay_as_written(path, text):
    assert shown(path, text) == text


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("a.py", 'url = f"pg://app:«tiger»@{host}/db?token={token}"  # password=«otter»'),
        ("a.js", "const password = `«Vq3kZ8mW1x»${suffix}`;"),
        ("a.java", 'String password = "«Vq3kZ8mW1x»" + suffix + "!";'),
        ("a.sh", "curl -H 'Authorization: Bearer «tiger»' \"$url\" --password «Vq3kZ8mW1x»$suffix"),
        ("a.yaml", "password: ${DB_PASSWORD:-«tiger»}  # a default\nsecret: |\n  «otter»\n  «gravel»\nuser: app"),
        ("a.py", 'password = "«Vq3kZ8mW1x»"\ncheck("«Vq3kZ8mW1x»", Vq3kZ8mW1x)'),
        ("a.py", 'password = "«tiger»"\nanimal = "tiger"'),
        ("a.yaml", "DEPLOY_TOKEN: «otter-lantern-gravel»\nDbPassword:\n  Type: String\n  Default: «tiger»"),
        ("a.sh", "sshpass -p '«otter lantern»' ssh host"),
        ("a.sh", "mosquitto_pub -u sensor -P «Otter2031» -t up\nlftp -u ann,«Gravel1987» host"),
        ("a.tf", 'name = "/db/password"\ntype = "SecureString"\nvalue = "«Otter2031»"'),
        ("a.java", 'if ("«Otter_2031»".equals(password)) open("settings");'),
        ("", "Use the API key «5f0c9a71be42d836» for staging."),
        # Saved half typed
        ("a.py", 'password = "«tiger»\nport = 1'),
        ("a.py", 'note = """\npassword = "«tiger»"\n'),
        ("a.js", 'const note = `half;\nconst password = "«tiger»";\nconst next = `whole`;'),
        ("a.rs", 'let note = "half;\nlet password = "«tiger»";\nlet next = a1b2c3d4;'),
        ("a.cs", 'var c = "Server=db;Password=«tiger»;Encrypt=true";'),
        ("a.sql", "INSERT INTO u (name, password) VALUES ('ann', '«tiger»'), ('bob', hash(given));"),
        ("a.py", f'k = "-----BEGIN PRIVATE KEY-----\\n«{KEY}»\\n" + restOfTheKeyMaterial12345 + "«AB==»\\n-----END"'),
    ],
)
def test_only_the_value_is_masked(path, marked):
    expected = re.sub("«(.*?)»", lambda value: "*" * len(value[1]), marked)
    assert shown(path, re.sub("[«»]", "", marked)) == expected


def test_a_hash_of_a_password_is_masked_but_is_no_finding():
    [hashed] = find_secrets(f"password: '$2b$12${KEY}'", "a.yaml")
    [plain] = find_secrets(f"password: '{KEY}'", "a.yaml")
    assert (hashed.sure, plain.sure) == (False, True)


PIECES = ["password", "token", "=", ": ", " ", "\n", '"', "'", "`", "${", "}", "(", ",", "#", "\\", "İ", "tiger", KEY]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    some.lists(some.sampled_from(PIECES), max_size=14).map("".join),
    some.sampled_from(["", "a.py", "a.js", "a.yaml", "a.sh", "a.php", "a.rb", "a.sql"]),
)
def test_a_mask_keeps_every_offset_and_line_end(text, path):
    for before, after in zip(text, shown(path, text), strict=True):
        assert after == before or (after == "*" and before != "\n")


@pytest.mark.parametrize(
    "language", [each for each in all_languages().values() if each.grammar], ids=lambda each: each.name
)
def test_every_parsed_language_names_a_dialect(language):
    assert syntax_of(f"a{language.suffixes[0]}", "") is not Format.PROSE
