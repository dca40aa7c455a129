"""OpenAPI schemas taken from dataclasses, so that a deep result is not described a second time."""

from typing import Any

from pydantic import TypeAdapter


def schema_of(kind: Any) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema(mode="serialization")
    return _as_openapi(schema, schema.pop("$defs", {}))


def _as_openapi(node: Any, definitions: dict[str, Any]) -> Any:
    """Definitions are written in place, since their names may be taken, and OpenAPI 3.0 has no type for null."""
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _as_openapi(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in node:
        [kind] = [option for option in node["anyOf"] if option != {"type": "null"}]
        return _as_openapi(kind, definitions) | {"nullable": True}
    return {key: _as_openapi(value, definitions) for key, value in node.items()}
