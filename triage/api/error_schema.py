"""Adds the errors, which all have one form, to every operation of the OpenAPI description."""

from typing import Any

ERROR = {
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"type": "string", "description": "The cause, and the way out."}},
    "additionalProperties": {"description": "What is wrong with the field of this name."},
}
ALWAYS = {
    400: "Bad input.",
    401: "The token is missing, unknown, revoked or expired.",
    403: "Your role, or the token's scope, does not allow it.",
    404: "It does not exist, or you cannot see it.",
    503: "The database or the disk is away. Try again.",
}
ON_CHANGES = {
    409: "Someone else got there first, or it no longer fits the state of things.",
    413: "The body is too large.",
    415: "The body's content type is not one that this operation takes.",
}


def describe_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"].setdefault("schemas", {})["Error"] = ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for method, operation in operations.items():
            for status, meaning in (ALWAYS if method == "get" else ALWAYS | ON_CHANGES).items():
                operation["responses"].setdefault(str(status), {"description": meaning, "content": content})
    return result
