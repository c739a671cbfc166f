"""A scripted model on loopback, with a clock, a prefix cache and a bill.

    with ScriptedModel(lambda request: Reply(calls=[("submit_review", {...})])) as model:
        ...  # point a provider at model.url, then look at model.requests

It speaks Chat Completions, OpenAI Responses and Anthropic Messages. It says nothing about review quality.
"""

from support.model.script import INSTANT, Reply, Request, Speed
from support.model.server import ScriptedModel

__all__ = ["INSTANT", "Reply", "Request", "ScriptedModel", "Speed"]
