"""JSON on its way in."""

import re
from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

DEEPEST = 50
TOO_DEEP = f"The body is nested more than {DEEPEST} levels deep."
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError as error:
            raise ParseError(TOO_DEEP) from error


def refuse_unstorable(data: Any, depth: int = 0) -> None:
    """JSON can spell text that is not Unicode, and that no database takes."""
    if depth > DEEPEST:
        raise ParseError(TOO_DEEP)
    if isinstance(data, str) and _UNSTORABLE.search(data):
        raise ParseError("A text holds a NUL character or half of a surrogate pair. Leave it out.")
    if isinstance(data, dict):
        data = [*data.keys(), *data.values()]
    if isinstance(data, list):
        for item in data:
            refuse_unstorable(item, depth + 1)
