import asyncio
import subprocess
import sys
from contextlib import contextmanager

import pytest

from review_squad.models import budget
from review_squad.models.budget import raise_today, spent_today
from review_squad.models.client import Models
from review_squad.models.task import ModelError
from support.model import Reply
from support.tasks import in_order, settings, task

# At a cent a token of output, a request reserves $1.00 and costs $0.26.
PRICES = {"test/sim": {"input": 0, "output": 10_000}}
TASK = task(max_tokens=100)
HOLDER = """
import asyncio, sys
from review_squad.domain.result import Usage
from review_squad.models.budget import Charge, DailyBudget
budget = DailyBudget(5)
reservation = asyncio.run(budget.reserve(Charge("other/model", Usage(usd=4.5), False)))
print("reserved", flush=True)
budget.settle(reservation, Charge("other/model", Usage(usd=float(input())), False))
"""


def priced(model, usd=5, **options):
    return Models(settings(model.url, prices=PRICES, daily_budget_usd=usd), **options)


async def refusal(models, task=TASK):
    with pytest.raises(ModelError) as caught:
        await models.run(task)
    assert caught.value.trouble == "budget"
    return str(caught.value)


@contextmanager
def another_process_holding_the_budget():
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=-1, stdout=-1, text=True) as other:
        assert other.stdout.readline() == "reserved\n"
        yield other


async def test_the_cap_holds_with_many_requests_at_once(model):
    models = priced(model, usd=3)
    results = await asyncio.gather(*(models.run(TASK) for _ in range(20)), return_exceptions=True)
    assert {result.trouble for result in results if isinstance(result, Exception)} == {"budget"}
    assert 2 < spent_today() <= 3
    assert spent_today() == pytest.approx(models.usage.usd)
    assert spent_today() == pytest.approx(model.bill()["output"] / 100)


async def test_saves_leave_a_share_for_commands(model):
    assert "70%" in await refusal(priced(model, usd=1.2, automatic=True))
    await priced(model, usd=1.2).run(TASK)
    assert len(model.requests) == 1


async def test_spending_and_a_raise_last_until_midnight(model, monkeypatch):
    assert "usage --raise" in await refusal(priced(model, usd=0))
    raise_today(1)
    await priced(model, usd=0).run(TASK)
    assert spent_today() > 0
    monkeypatch.setattr(budget, "today", lambda: "2999-01-01")
    assert spent_today() == 0
    await refusal(priced(model, usd=0))


async def test_a_local_model_is_free_and_a_hosted_one_without_a_price_has_a_token_cap(model):
    models = Models(settings(model.url, daily_budget_usd=0))
    await models.run(TASK)
    assert models.usage.usd is None
    models = Models(settings(model.url, daily_budget_usd=0.001))
    await models.run(task("test/big-cloud", max_tokens=100))
    assert "capped at 400 tokens" in await refusal(models, task("test/big-cloud", max_tokens=100))


async def test_a_refused_request_costs_nothing(model):
    model.brain = in_order(Reply("No.", status=400))
    with pytest.raises(ModelError, match="refused the request"):
        await priced(model).run(TASK)
    assert spent_today() == 0


@pytest.mark.parametrize("ending", ["spends little", "spends it all", "is killed"])
async def test_another_process_s_reservation_makes_a_request_wait(model, ending):
    models = priced(model)
    await models.prepare([TASK.route])
    with another_process_holding_the_budget() as other:
        running = asyncio.create_task(models.run(TASK))
        await asyncio.wait([running], timeout=0.3)
        assert (running.done(), model.requests) == (False, [])
        if ending == "is killed":
            other.kill()
        else:
            other.communicate("4.5" if ending == "spends it all" else "0.1")
    await asyncio.wait([running])
    assert len(model.requests) == (0 if ending == "spends it all" else 1)
    assert isinstance(running.exception(), ModelError) == (ending == "spends it all")


async def test_a_caller_s_own_budget_takes_the_place_of_the_daily_one(model):
    charges = []

    class Recording:
        async def reserve(self, most):
            charges.append(most.usage.usd)
            return 1

        def settle(self, reservation, actual):
            charges.append(actual.usage.usd)

    models = priced(model, usd=0, budget=Recording())
    await models.run(TASK)
    assert (charges, spent_today()) == ([1, models.usage.usd], 0)


def test_estimates():
    prices = {"test/sim": {"input": 1, "cached": 0.1, "output": 5}}
    models = Models(settings("https://gateway.example/v1", prices=prices))
    assert models.estimate("test/sim", 2_000_000, 1_000_000, cached_tokens=1_000_000) == pytest.approx(6.1)
    assert models.estimate("test/unknown", 1000, 1000) is None
    assert models.estimate("ollama/qwen3", 1000, 1000) is None
    hosted = "anthropic/claude-sonnet-5-6"
    assert 0 < models.estimate(hosted, 1000, 10, cached_tokens=900) < models.estimate(hosted, 1000, 10)
