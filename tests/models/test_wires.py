"""What goes over HTTP, for each wire format and preset."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from review_squad.models.client import Models
from review_squad.service.setup.spending import spending
from review_squad.settings.keys import save_key
from support.model import Reply, ScriptedModel
from support.repo import configure
from support.tasks import APIS, DONE, LOOK, NOTES, in_order, settings, task


async def sent(model, route, api="openai-chat", **changes):
    name = route.partition("/")[0]
    await Models(settings(model.url, providers={name: {"api": api, "base_url": model.url}})).run(task(route, **changes))
    return model.requests[-1].body


@pytest.mark.parametrize("api", APIS)
async def test_a_tool_loop(model, api):
    model.brain = in_order(Reply(calls=[("read_file", {"path": "a.py"}), ("read_file", {"path": "b.py"})]), DONE)
    models = Models(settings(model.url, api))

    outcome = await models.run(task(shared="x = 1 / 0  # café \udce9\n" * 100))

    first, second = model.requests
    assert outcome.result.model_dump() == NOTES
    assert outcome.tool_calls == (("read_file", '{"path":"a.py"}'), ("read_file", '{"path":"b.py"}'))
    assert (first.api, first.role, first.turn, second.turn) == (api, "tester", 0, 1)
    assert second.tool_results == ["text of a.py", "text of b.py"]
    assert second.prompt.startswith(first.prompt)
    assert first.body["tool_choice"] in ("auto", {"type": "auto"})
    assert "temperature" not in first.body
    bill, used = model.bill(), models.usage
    assert (used.requests, used.output_tokens) == (2, bill["output"])
    assert (used.input_tokens - used.cached_tokens, used.cached_tokens) == (bill["fresh"], bill["cached"])
    assert used.cached_tokens > 0


@pytest.mark.parametrize(
    ("route", "api", "marker"),
    [
        ("anthropic/claude-sonnet-5-6", "anthropic", "cache_control"),
        ("openai/gpt-6.2-sol", "openai-responses", "prompt_cache_breakpoint"),
        ("openrouter/anthropic/claude-sonnet-5.6", "openai-chat", "cache_control"),
    ],
)
async def test_the_cache_marker_follows_the_shared_part(model, route, api, marker):
    body = await sent(model, route, api)
    shared, brief = (body.get("messages") or body["input"])[-1]["content"]
    assert (shared["text"].strip(), marker in shared) == ("x = 1 / 0", True)
    assert (brief["text"], marker in brief) == ("Role: tester", False)


async def test_each_stable_part_is_a_block_and_the_first_and_last_are_marked(model):
    body = await sent(model, "anthropic/claude-sonnet-5-6", "anthropic", shared="abcd", stable_ends=(1, 2, 3))
    blocks = [(each["text"].strip(), "cache_control" in each) for each in body["messages"][0]["content"]]
    assert blocks == [("a", True), ("b", False), ("c", True), ("d", True), ("Role: tester", False)]


@pytest.mark.parametrize(
    ("route", "api", "field"),
    [
        ("anthropic/claude-sonnet-5-6", "anthropic", '"thinking": "Hmm", "signature": "sig"'),
        ("openai/gpt-6.2-sol", "openai-responses", '"encrypted_content": "Hmm"'),
        ("deepseek/deepseek-flash", "openai-chat", '"reasoning_content": "Hmm"'),
    ],
)
async def test_reasoning_is_sent_back(model, route, api, field):
    model.brain = in_order(replace(LOOK, thinking="Hmm"), DONE)
    assert field in json.dumps(await sent(model, route, api))


async def test_anthropic_streams_arguments_and_caches_a_growing_conversation(model):
    model.brain = in_order(LOOK, DONE)
    second = await sent(model, "anthropic/claude-sonnet-5-6", "anthropic", effort="high")
    first = model.requests[0].body
    assert all(tool["eager_input_streaming"] for tool in first["tools"])
    assert (first["max_tokens"], first["output_config"]) == (500, {"effort": "high"})
    assert ("cache_control" in first, "cache_control" in second) == (False, True)
    assert (second["system"], second["tools"]) == (first["system"], first["tools"])


async def test_an_older_claude_thinks_within_its_output_limit(model):
    body = await sent(model, "anthropic/claude-haiku-4-5", "anthropic", effort="high", max_tokens=8000)
    assert 1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"]


async def test_openai_stores_nothing_and_gets_room_to_think(model):
    body = await sent(model, "openai/gpt-6.2-sol", "openai-responses", effort="low", room_to_think=True)
    assert (body["store"], body["reasoning"]["effort"], body["max_output_tokens"]) == (False, "low", 17_500)


@pytest.mark.parametrize(
    ("route", "limit", "effort", "sent_effort"),
    [
        ("deepseek/deepseek-flash", "max_tokens", "max", "max"),
        ("ollama/qwen3", "max_tokens", "minimal", "low"),
        ("gemini/gemini-3.8-flash", "max_tokens", "max", "high"),
        ("llamacpp/any", "max_tokens", None, None),
        ("gateway/big", "max_tokens", "high", "high"),
        ("gateway/gpt-5", "max_completion_tokens", "high", "high"),
    ],
)
async def test_each_server_gets_the_fields_that_it_reads(model, route, limit, effort, sent_effort):
    body = await sent(model, route, effort=effort)
    assert {key: value for key, value in body.items() if key.startswith("max_")} == {limit: 500}
    assert body.get("reasoning_effort") == sent_effort


async def test_schemas_are_lean_and_the_preview_is_what_is_sent(model):
    body = await sent(model, "test/sim")
    preview = Models(settings(model.url)).preview(task())
    *tools, words = preview.split("\n\n", 2)
    assert [json.loads(tool) for tool in tools] == [tool["function"] for tool in body["tools"]]
    assert words.split() == model.requests[0].text.split()
    assert '"line":{"type":"integer"}' in preview
    assert '"required":["title","severity"]' in preview
    assert not any(waste in preview for waste in ("$ref", "$defs", '"Note"', "null", "programmers"))


@pytest.mark.parametrize("api", APIS)
async def test_nothing_in_the_environment_reaches_a_keyless_server(model, api, monkeypatch):
    with ScriptedModel(lambda request: DONE) as elsewhere:
        for name in (
            "OPENAI_API_KEY",
            "OPENAI_ORG_ID",
            "OPENAI_PROJECT_ID",
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
        ):
            monkeypatch.setenv(name, "private")
        for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, "X-Token: private")
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        await sent(model, "test/sim", api)
    assert elsewhere.requests == []
    assert "private" not in str(model.requests[0].headers)
    assert "authorization" not in model.requests[0].headers


async def test_a_new_key_is_used_without_a_restart(model, monkeypatch):
    models = Models(settings(model.url, provider={"api_key_env": "TEST_KEY"}))
    monkeypatch.setenv("TEST_KEY", "first\n")
    await models.run(task())
    save_key("test", "second")
    await models.run(task())
    assert [request.headers["authorization"] for request in model.requests] == ["Bearer first", "Bearer second"]


def test_a_job_that_sends_nothing_loads_no_sdk():
    script = """
import sys
from review_squad.models.client import Models
from review_squad.settings.load import load
Models(load().settings).context_tokens("ollama/any")
print(*{"pydantic_ai", "openai", "genai_prices", "httpx2", "keyring", "psutil", "jinja2"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.real_start
@pytest.mark.parametrize("api", APIS)
def test_loading_an_sdk_sends_nothing_and_costs_nothing(model, api):
    configure(model, providers={"gateway": {"api": api, "base_url": model.url}})
    script = """
import sys
from review_squad.models.client import Models
from review_squad.settings.load import load
Models(load().settings).load_sdks(["gateway/big"]).result()
assert "review_squad.models.rehearsal" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not model.requests and not spending().history
