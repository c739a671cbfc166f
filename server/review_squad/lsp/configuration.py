"""The editor's settings, split into the user's and each workspace folder's."""

from pathlib import Path
from typing import Any

from review_squad.lsp.client import Client
from review_squad.settings.load import merged

SECTION = "reviewSquad"
Values = dict[str, Any]


class Configuration:
    def __init__(self, client: Client, initial: object) -> None:
        self._client = client
        self._initial = _section(initial) or (initial if isinstance(initial, dict) else {})
        self._pushed: Values = {}
        self._pulled: Values = {}
        self._folders: dict[Path, Values] = {}
        # Eglot answers from the checkout's .dir-locals.el, whatever the scope.
        self._answers_are_the_users = self._client.name != "Eglot"

    def push(self, settings: object) -> None:
        if isinstance(settings, dict) and SECTION in settings:
            self._pushed, self._pulled = _section(settings), {}

    async def pull(self, folders: dict[Path, str]) -> None:
        self._pulled, *answers = await self._client.settings([None, *folders.values()])
        self._folders = dict(zip(folders, answers, strict=True))

    @property
    def user(self) -> Values:
        return (
            merged(self._initial, merged(self._pushed, self._pulled)) if self._answers_are_the_users else self._initial
        )

    def workspace(self, root: Path) -> Values:
        related = [folder for folder in self._folders if root.is_relative_to(folder) or folder.is_relative_to(root)]
        nearest = min(related, key=lambda folder: abs(len(folder.parts) - len(root.parts)), default=None)
        values = self._folders[nearest] if nearest else {}
        return _difference(values if self._answers_are_the_users else merged(self._pushed, values), self.user)


def _section(settings: object) -> Values:
    section = settings.get(SECTION) if isinstance(settings, dict) else None
    return section if isinstance(section, dict) else {}


def _difference(values: Values, base: Values) -> Values:
    changed = {key: value for key, value in values.items() if value != base.get(key)}
    nested = {
        key: _difference(value, base[key])
        for key, value in changed.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return {key: value for key, value in (changed | nested).items() if value != {}}
