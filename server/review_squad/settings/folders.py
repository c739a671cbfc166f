"""Where the user's settings and state live."""

from pathlib import Path

import platformdirs

from review_squad.domain.text import digest

APP = "review-squad"
REPOSITORY_FILE = ".review-squad.yaml"


def config_folder() -> Path:
    return platformdirs.user_config_path(APP, appauthor=False)


def user_file() -> Path:
    return config_folder() / "config.yaml"


def state_folder() -> Path:
    return platformdirs.user_state_path(APP, appauthor=False)


def repository_folder(root: Path) -> Path:
    """The state of one checkout, outside it."""
    return state_folder() / "repositories" / f"{root.name[:40]}-{digest(str(root))[:12]}"
