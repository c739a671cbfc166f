"""Settings under which the scripted model counts as hosted, so that a save needs the user's consent."""

import yaml

from review_squad.settings.folders import user_file
from support.repo import configure


def configure_hosted(model):
    """Ollama passes a cloud model's requests on, although its address is local."""
    configure(providers={"ollama": {"base_url": model.url}}, second_opinion={"mode": "off"})
    with user_file().open("a") as file:
        yaml.safe_dump({"model": "ollama/big-cloud"}, file)
