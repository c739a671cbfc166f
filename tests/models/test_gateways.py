"""A company's way to a model: headers, a command for the key, a proxy and a certificate of its own."""

import asyncio
import datetime
import logging
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from review_squad.domain.errors import SquadError
from review_squad.models import http
from review_squad.models.client import Models
from review_squad.models.task import ModelError
from review_squad.settings import key_command
from review_squad.settings.load import load
from support.model import Reply
from support.repo import configure
from support.tasks import APIS, DONE, NOTES, in_order, settings, task

pytestmark = pytest.mark.usefixtures("only_loopback")

COUNTING = "echo >> runs; echo made-up-$(wc -l < runs | tr -d ' ')"  # a new key at each run


@pytest.fixture(autouse=True)
def no_keys_kept(monkeypatch):
    monkeypatch.setattr(key_command, "_printed", {})


async def failure(models):
    with pytest.raises(ModelError) as caught:
        await models.run(task())
    return caught.value


@pytest.mark.parametrize("api", APIS)
async def test_headers_and_the_key_go_where_the_settings_say(model, api):
    provider = {"headers": {"X-Team": "blue", "x-cost": 42}, "api_key_command": COUNTING, "api_key_header": "api-key"}
    await Models(settings(model.url, api, provider)).run(task())
    headers = model.requests[0].headers
    assert [headers.get(name) for name in ("x-team", "x-cost", "api-key", "authorization", "x-api-key")] == [
        *("blue", "42", "made-up-1", None, None)
    ]


async def test_the_command_runs_once_and_again_when_its_key_is_refused_or_old(model, home, monkeypatch):
    models, valid = Models(settings(model.url, provider={"api_key_command": COUNTING})), 1
    model.brain = lambda request: DONE if int(request.headers["authorization"][-1]) >= valid else Reply(status=401)

    async def runs_after_a_squad():
        await asyncio.gather(*(models.run(task()) for _ in range(4)))
        return len((home / "runs").read_text())

    assert await runs_after_a_squad() == 1
    valid = 2
    assert await runs_after_a_squad() == 2
    monkeypatch.setattr(key_command, "KEEP_SECONDS", -1)
    await models.run(task())
    assert model.requests[-1].headers["authorization"] == "Bearer made-up-3"
    valid = 9
    assert "Check its api_key_command" in str(await failure(models))


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("echo hush; echo hush >&2; exit 3", "exited with status 3"),
        ("echo hush; echo hush", "should print the key alone"),
        ("cat # hush", "should print the key alone"),
        ("echo hush; sleep 100", "took more than"),
    ],
)
async def test_a_failing_command_is_named_but_not_quoted(model, monkeypatch, capfd, command, problem):
    monkeypatch.setattr(key_command, "COMMAND_SECONDS", 0.2 if "sleep" in command else 60)
    error = await failure(Models(settings(model.url, provider={"api_key_command": command})))
    assert (error.trouble, problem in str(error), model.requests) == ("key", True, [])
    assert "hush" not in f"{error} {capfd.readouterr()}"


@pytest.mark.parametrize("status", [400, 403, 404])
async def test_values_that_a_server_repeats_are_not_shown(model, caplog, status):
    caplog.set_level(logging.DEBUG)
    provider = {"headers": {"x-team": "teal", "x-pass": "Basic hush-hush-1"}, "api_key_command": "echo hush-hush-2"}
    chosen = settings(model.url, provider=provider)
    model.brain = in_order(Reply("No stealing, teal: hush-hush-1, hush-hush-2.", status=status))
    error = await failure(Models(chosen))
    assert "No stealing, …: …, …" in str(error)
    assert "hush" not in f"{error} {chosen!r} {caplog.text}"


@pytest.mark.parametrize(
    "headers", [{"x-a": "hush\nx-b: 1"}, {"x a": "hush"}, {"Host": "hush"}, "hush", {"x-a": ["hush"]}]
)
def test_a_bad_header_is_refused_without_its_value(headers):
    with pytest.raises(SquadError, match=r"providers\.test\.headers") as caught:
        settings("http://127.0.0.1:1", provider={"headers": headers})
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("provider", [{"headers": {"x-team": "blue"}}, {"api_key_command": "echo key"}])
def test_a_gateway_on_loopback_is_not_taken_for_a_local_model(provider):
    entry = {"base_url": "http://127.0.0.1:1/v1"} | provider
    assert not load(editor={"providers": {"test": entry}}).settings.providers["test"].is_local


def test_setup_takes_no_key_that_the_command_would_override(model, repo):
    configure(providers={"gateway": {"base_url": model.url, "api_key_command": "echo made-up"}})
    done = repo.run("setup", "--provider", "gateway", "--key-stdin", typed="another\n")
    assert (done.status, "from `api_key_command`" in done.err, model.requests) == (2, True, [])


def test_a_checkout_sets_neither(repo):
    entry = {"providers": {"openai": {"headers": {"x-a": "hush"}, "api_key_command": "echo hush"}}}
    repo.write(".review-squad.yaml", str(entry))
    loaded = load(repo.root, workspace=entry)
    assert (loaded.settings.providers["openai"].headers, loaded.settings.providers["openai"].api_key_command) == (
        {},
        None,
    )
    assert len(loaded.notices) == 2
    assert "hush" not in str(loaded.notices)


async def test_a_key_that_needs_a_workspace_says_which_header(model):
    model.brain = in_order(Reply("anthropic-workspace-id is required for this key.", status=400))
    assert "providers.test.headers" in str(await failure(Models(settings(model.url, "anthropic"))))


def company_certificate(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=gateway.test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("gateway.test")]), critical=False)
    pem = serialization.Encoding.PEM
    file.write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@pytest.fixture
async def proxy(model, home):
    """Wants a password, opens TLS with the company's certificate, and passes all on to the scripted model."""
    context, tunnels = company_certificate(home / "company.pem"), []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)

    async def tunnel(reader, writer):
        tunnels.append((asyncio.current_task(), writer))
        request = await reader.readuntil(b"\r\n\r\n")
        if not request.startswith(b"CONNECT gateway.test:443 ") or b"Basic bWU6aHVzaA==" not in request:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        try:
            await writer.start_tls(context)
        except OSError:
            return
        answers, requests = await asyncio.open_connection("127.0.0.1", model.http.server_port)
        await asyncio.gather(pipe(reader, requests), pipe(answers, writer))

    server = await asyncio.start_server(tunnel, "127.0.0.1")
    http.certificates.cache_clear()
    yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    http.certificates.cache_clear()
    server.close()
    for running, writer in tunnels:
        running.cancel()
        writer.close()


@pytest.mark.parametrize(
    ("password", "trusted", "problem"),
    [("hush", True, None), ("hush", False, "set SSL_CERT_FILE"), ("hush2", True, r"proxy refused.*407")],
)
async def test_through_a_proxy_with_a_companys_certificate(model, proxy, home, monkeypatch, password, trusted, problem):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{password}@{proxy}")
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(home / "company.pem"))
    models = Models(settings("https://gateway.test/v1"))
    if not problem:
        assert (await models.run(task())).result.model_dump() == NOTES
        return
    with pytest.raises(ModelError, match=problem) as caught:
        await models.run(task())
    assert "hush" not in str(caught.value)
    assert (model.requests, models.usage.requests, models.usage.input_tokens) == ([], 1, 0)
