"""The `code_review` tool of a warm MCP server: cold, and again with nothing changed."""

import time

from bench import script, squad
from bench.rpc import Client
from support.model import Speed
from support.repo import Repo

OPENING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}


def measure(repo: Repo, runs: int) -> dict:
    planted = script.plant(repo)
    with (
        squad.new_user(repo, squad.reviewers(planted), Speed()) as user,
        Client([*squad.COMMAND, "mcp"], repo.root, user.environment) as agent,
    ):

        def review() -> float:
            began = time.time()
            script.require_all(planted, agent.ask("tools/call", {"name": "code_review", "arguments": {}}))
            return time.time() - began

        agent.ask("initialize", OPENING)
        agent.notify("notifications/initialized", {})
        agent.wait_until_idle()
        return {"done": review(), **user.model.bill(), "same_done": review()}
