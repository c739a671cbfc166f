"""Whether saves in a repository may go to a hosted provider. A command needs no consent: giving it is the choice."""

from collections.abc import Iterable

from review_squad.models.routes import is_local
from review_squad.review.members import enabled_keys, member
from review_squad.service.workspace import Workspace
from review_squad.settings.schema import Settings

_CHOICE = "hosted_saves"


def save_routes(settings: Settings) -> list[str]:
    """Every route that a save may use."""
    routes = [each.route for key in enabled_keys(settings) if (each := member(settings, key))]
    critic = settings.second_opinion.model if routes and settings.second_opinion.mode != "off" else None
    hosted = any(not is_local(settings, route) for route in routes)  # only those can fall back to a hosted default
    return list(dict.fromkeys(filter(None, [*routes, critic, settings.model if hosted else None])))


def answers(workspace: Workspace, settings: Settings) -> dict[str, bool | None]:
    """By hosted provider, what the user said; None if they have not been asked."""
    given = workspace.store.choice(_CHOICE) or {}
    return {name: given.get(address) for name, address in _hosted(settings, save_routes(settings)).items()}


def allow_saves(workspace: Workspace, allow: bool | None) -> str:
    """By default, the opposite of now. Returns a sentence that says how it stands."""
    settings = workspace.load().settings
    if not (hosted := _hosted(settings, save_routes(settings))):
        return "No hosted model is set, so saves stay on this machine."
    allow = not all(answers(workspace, settings).values()) if allow is None else allow
    workspace.store.choose(_CHOICE, (workspace.store.choice(_CHOICE) or {}) | dict.fromkeys(hosted.values(), allow))
    return f"Saves in {workspace.root.name} {'go' if allow else 'do not go'} to {' and '.join(hosted)} for review."


def _hosted(settings: Settings, routes: Iterable[str]) -> dict[str, str]:
    """With each provider's address: the same name at a new address is a new question."""
    names = (route.partition("/")[0] for route in routes if not is_local(settings, route))
    return {name: f"{name} {settings.providers[name].base_url}" for name in names}
