"""Changes keys in the user's settings, and keeps the rest of the file, comments included."""

import io
import stat
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from review_squad.domain.errors import SquadError
from review_squad.settings.files import changing, replace
from review_squad.settings.folders import user_file


def write_settings(changes: Mapping[str, Any]) -> None:
    """`changes` is nested as the settings are. None removes a key."""
    path = user_file()
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    with changing(path):
        text, mode = "", 0o600
        try:
            if path.exists():
                text, mode = path.read_text(encoding="utf-8"), stat.S_IMODE(path.stat().st_mode)
            document = yaml.load(text)
        except (YAMLError, UnicodeError):
            raise SquadError(
                f"{path} is not YAML in UTF-8, and was left as it is. Correct it, then try again."
            ) from None
        written = io.StringIO()
        if document is None:  # the library keeps comments only beside values
            written.writelines(f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#"))
        yaml.dump(_changed(document, changes), written)
        replace(path, written.getvalue(), mode)


def _changed(section: Any, changes: Mapping[str, Any]) -> Any:
    if section is None:
        section = {}
    elif section.anchor.value:  # other keys may be aliases of this section, and must not change with it
        section = dict(section)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            value = _changed(section.get(key), value) or None
        if value is None:
            section.pop(key, None)
        else:
            section[key] = value
    return section
