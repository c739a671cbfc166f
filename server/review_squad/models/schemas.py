"""JSON schemas for tools, with nothing that a model does not need: each token is paid for on every request."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

SHORT_ITEMS = 3
SHORT_CHARS = 160
SHORT_IDS = 30


@lru_cache(maxsize=256)
def lean_schema(arguments: type[BaseModel]) -> Schema:
    """Returns the model's schema with references inlined, and without titles and defaults."""
    whole = arguments.model_json_schema()

    def lean(schema: Schema, optional: bool = False) -> Schema:
        if optional and "anyOf" in schema:  # leaving a field out says as much as null
            choices = [each for each in schema["anyOf"] if each != {"type": "null"}]
            rest = {key: value for key, value in schema.items() if key != "anyOf"}
            schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | rest
        if "$ref" in schema:
            target = whole["$defs"][schema["$ref"].rpartition("/")[2]]
            schema = {key: value for key, value in target.items() if key != "description"} | schema
        kept = {key: value for key, value in schema.items() if key not in ("title", "default", "$defs", "$ref")}
        if "properties" in kept:
            required = kept.get("required", ())
            kept["properties"] = {name: lean(each, name not in required) for name, each in kept["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(kept.get(key), dict):
                kept[key] = lean(kept[key])
        for key in kept.keys() & {"anyOf", "oneOf", "prefixItems"}:
            kept[key] = [lean(each) for each in kept[key]]
        return kept

    # A class's docstring is written for programmers; the tool has a description of its own.
    return lean({key: value for key, value in whole.items() if key != "description"})


def short_schema(schema: Schema) -> Schema:
    """Limits a schema's lists and strings, for a model that wrote until it was cut off.

    Optional fields are dropped, as a replacement that is cut short would do harm. A list of ids is kept, as a reviewer
    that could not name a finding would resolve it.
    """
    if "properties" in schema:
        fields = {}
        for name, each in schema["properties"].items():
            if name in (schema.get("required") or schema["properties"]):
                fields[name] = short_schema(each)
            elif each.get("items") == {"type": "string"}:
                fields[name] = short_schema(each) | {"maxItems": SHORT_IDS}
        return schema | {"properties": fields, "additionalProperties": False}
    if schema.get("type") == "array":
        most = max(schema.get("minItems", 0), min(schema.get("maxItems", SHORT_ITEMS), SHORT_ITEMS))
        return schema | {"items": short_schema(schema.get("items", {})), "maxItems": most}
    if schema.get("type") == "string" and "enum" not in schema:
        return schema | {"maxLength": min(schema.get("maxLength", SHORT_CHARS), SHORT_CHARS)}
    return schema
