"""Add to the OpenAPI description what APIFlask cannot see: the problem documents and the token."""

from typing import Any

from lacuna.api.guards import OPEN_PATH
from lacuna.api.problems import MEDIA_TYPE, Problem

_EVERYWHERE = {
    "403": "The Host or the Origin is not allowed.",
    "500": "Lacuna failed, or the database cannot be used as it is.",
    "503": "Neo4j is away or busy. Try again after Retry-After seconds.",
}
_WITH_A_BODY = {
    "400": "The body is not JSON.",
    "413": "The body is too large.",
    "415": "The Content-Type is not application/json.",
}
_WITH_INPUT = {"422": "A field is wrong, or the request is past a limit."}
_WITH_A_NAME = {"404": "What the path names does not exist."}
_WITH_A_TOKEN = {"401": "The token is missing or wrong."}


def describe_problems(spec: Any, *, with_token: bool) -> Any:
    """The spec with every error reply that each operation can give."""
    spec["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    if with_token:
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            problems = dict(_EVERYWHERE)
            if "requestBody" in operation:
                operation["requestBody"]["required"] = True
                problems |= _WITH_A_BODY
            if "requestBody" in operation or operation.get("parameters"):
                problems |= _WITH_INPUT
            if "{" in path:
                problems |= _WITH_A_NAME
            if with_token and path != OPEN_PATH:
                operation["security"] = [{"token": []}]
                problems |= _WITH_A_TOKEN
            for status, description in sorted(problems.items()):
                operation["responses"][status] = {"description": description, "content": content}
    return spec
