"""`field__among=numbers`: like `__in`, for a list of whole numbers of any length."""

import json
from typing import Any

from django.db.models import IntegerField, Lookup


@IntegerField.register_lookup
class Among(Lookup):
    """The list travels as one parameter, since a database takes only so many."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        numbers = json.dumps([int(number) for number in self.rhs])
        each = "json_each(%s)" if connection.vendor == "sqlite" else "json_array_elements_text(%s::json)"
        return f"{column} IN (SELECT CAST(value AS bigint) FROM {each})", (*parameters, numbers)
