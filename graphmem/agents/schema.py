"""A tool's JSON Schema, in the plain form that every provider accepts."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_NULL = {"type": "null"}


def plain_schema(model: type[BaseModel], *, strict: bool) -> Schema:
    """With no references or defaults. If `strict`, what is optional is required and nullable."""
    whole = model.model_json_schema()

    def plain(schema: Schema, nullable: bool = False) -> Schema:
        options = [shape(option) for option in schema.get("anyOf", [schema]) if option != _NULL]
        options += [dict(_NULL)] * nullable
        said = {"description": schema["description"]} if "description" in schema else {}
        return said | (options[0] if len(options) == 1 else {"anyOf": options})

    def shape(schema: Schema) -> Schema:
        if "$ref" in schema:
            schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
        kept = {k: schema[k] for k in ("type", "enum", "minimum", "maximum") if k in schema}
        if "items" in schema:
            kept["items"] = plain(schema["items"])
        if "properties" in schema:
            fields, needed = schema["properties"], schema.get("required", [])
            names = sorted(fields, key=lambda name: name not in needed)
            kept["properties"] = {n: plain(fields[n], strict and n not in needed) for n in names}
            kept["required"] = names if strict else needed
            kept["additionalProperties"] = False
        return kept

    return shape(whole)
