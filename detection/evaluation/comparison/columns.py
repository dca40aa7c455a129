"""The roles that a ranking would have with one column added or removed."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from detection.errors import InputError
from detection.tables.names import find_column
from detection.tables.roles import Role, Roles


def column_variants(roles: Roles, columns: Iterable[str], schema: pa.Schema) -> dict[str, Roles]:
    """Each column removed if the ranking reads it and added if not, under names such as "without amount"."""
    variants = {}
    for name in (find_column(wanted, schema.names) for wanted in columns):
        if roles.role_of(name) in (Role.LABEL, Role.ROW_ID):
            raise InputError(f'Column "{name}" is the known label or the row id, and is never ranked. Choose another.')
        if name in roles.ranked_columns:
            variants[f"without {name}"] = _without(roles, name)
        else:
            variants[f"with {name}"] = _with(roles, name, schema.field(name).type)
    return variants


def every_column(roles: Roles, variants: Iterable[Roles]) -> Roles:
    """Roles that read what any variant reads, for making the one frame that serves them all."""
    everyone = (roles, *variants)
    return replace(
        roles,
        measures=tuple(dict.fromkeys(name for each in everyone for name in each.measures)),
        categories=tuple(dict.fromkeys(name for each in everyone for name in each.categories)),
    )


def _with(roles: Roles, name: str, kind: pa.DataType) -> Roles:
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return replace(roles, measures=(*roles.measures, name))
    return replace(roles, categories=(*roles.categories, name))


def _without(roles: Roles, name: str) -> Roles:
    if roles.series and name in (roles.time, *roles.entities):
        raise InputError(f'Column "{name}" tells which series a reading is in, or when. Choose a measure.')
    rest = roles.with_role(name, Role.IGNORED)
    if not (rest.numbers if roles.series else rest.ranked_columns):
        raise InputError(f'Without column "{name}" there is nothing left to rank by. Choose another.')
    return rest
