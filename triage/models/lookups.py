"""`field__among=numbers`: like `__in`, for a list of whole numbers of any length."""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import IntegerField, Lookup


@IntegerField.register_lookup
class Among(Lookup):
    """The list travels as one parameter, since a database takes only so many."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        source, listed = each_number(self.rhs, connection.vendor)
        return f"{column} IN ({source})", (*parameters, listed)


def each_number(numbers: Iterable[int], vendor: str) -> tuple[str, str]:
    """A query that gives them in the column `number`, and its one parameter."""
    each = "json_each(%s)" if vendor == "sqlite" else "json_array_elements_text(%s::json)"
    return f"SELECT CAST(value AS bigint) AS number FROM {each}", json.dumps([int(number) for number in numbers])
