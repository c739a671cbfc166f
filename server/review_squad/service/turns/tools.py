"""What a coding agent may do through its tools, and the words that describe them to it."""

import json
from contextlib import suppress
from pathlib import Path

from review_squad import prompts
from review_squad.domain.errors import SquadError
from review_squad.domain.mission import MissionAction
from review_squad.domain.scope import Scope
from review_squad.models.client import Models
from review_squad.review.plan.second_process.control import begin_ahead
from review_squad.service.setup.consent import save_routes
from review_squad.service.workspace import Workspace

_DESCRIPTIONS = {
    "code_review": "agents/tool_code_review",
    "second_opinion": "agents/tool_second_opinion",
    "reconsider": "agents/tool_reconsider",
    "prove": "agents/tool_prove",
    "findings": "agents/tool_findings",
    "dismiss": "agents/tool_dismiss",
    "swarm": "swarm/mcp_tool",
}


def tool_description(name: str) -> str:
    return prompts.verbatim(_DESCRIPTIONS[name])


def still_running() -> str:
    return prompts.verbatim("agents/still_running")


def plan_ahead(folder: Path) -> None:
    """Has the second process read the uncommitted change, which the agent's first review is likely to be about."""
    with suppress(SquadError):
        begin_ahead(Workspace.at(folder).snapshot(), Scope())


def load_sdks_ahead(folder: Path) -> None:
    """Starts the imports that the agent's first review would wait for. Any problem is left for that to report."""

    with suppress(SquadError):
        settings = Workspace.at(folder).load().settings
        Models(settings).load_sdks(save_routes(settings))


def steer_mission(
    workspace: Workspace,
    action: MissionAction,
    name: str | None,
    brief: str,
    squads: int | None,
    workers: int | None,
    budget_usd: float | None,
) -> str:
    """Acts on a mission for an agent, and returns its status as JSON.

    Whatever costs money or is dangerous stays the user's to answer.
    """
    # Most sessions never need the missions' database.
    from review_squad.service.missions import control, launching
    from review_squad.service.missions.options import MissionOptions

    ask_the_user = prompts.verbatim("swarm/mcp_answer")
    match action:
        case "launch":
            mission = launching.launch(workspace, brief, MissionOptions(squads, workers, budget_usd), by_agent=True)
        case "continue":
            mission = control.continue_(workspace, name, MissionOptions(), by_agent=True)
        case "answer":
            raise SquadError(ask_the_user)
        case _:
            mission = control.SIMPLE_ACTIONS[action](workspace, name)
    status = {key: value for key, value in mission.items() if key != "agents"}
    if mission["escalations"]:
        status["next"] = ask_the_user
    return json.dumps(status)
