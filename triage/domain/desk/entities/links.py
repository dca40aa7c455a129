"""The entities that one shares rows with, and theirs in turn: this device's cards, and those cards' users."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Keys, among
from triage.domain.desk.entities.peers import personal_columns
from triage.domain.desk.entities.profile import Entity, Profile, rows_of
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.reader import Reader, reader_of
from triage.domain.store.storage.rows import StoredRows

LINKS_A_COLUMN = 50
FURTHER_LINKS = 50


@dataclass(frozen=True)
class Link:
    entity: Entity
    rows: int
    """The rows that the two share."""
    confirmed: int
    through: Entity | None = None
    """For one that is two steps away, the entity in between."""


def links_of(profile: Profile) -> list[Link]:
    """Direct links, then those one step further. Within each, those with confirmed and with many rows come first."""
    dataset, own = profile.dataset, profile.entity
    entities, confirmed = dataset.roles.entities, confirmed_keys(profile.user, dataset)
    reader = reader_of(dataset)
    direct = [
        link
        for column in entities
        if column != own.column
        for link in _sharing(reader, profile.stored, own.column, column, confirmed, LINKS_A_COLUMN)
    ]
    further: dict[tuple, Link] = {}
    # Everyone shares a busy merchant, so only what ties rows together is followed, or found, in the second step.
    personal = personal_columns(dataset)
    for between in personal:
        steps = {link.entity.reference: link.entity for link in direct if link.entity.column == between}
        if steps:
            rows = rows_of(dataset, list(steps.values()), entities)
            for link in _beyond(rows, steps, [name for name in personal if name != between], profile, confirmed):
                further.setdefault((link.entity.column, link.entity.reference), link)
    return sorted(direct, key=_weight) + sorted(further.values(), key=_weight)[:FURTHER_LINKS]


def _beyond(rows: StoredRows, steps: dict, columns: Sequence[str], profile: Profile, confirmed: Keys) -> list[Link]:
    between, links = next(iter(steps.values())).column, []
    for column in columns:
        is_new = ~pc.is_in(rows.values[column], profile.stored.values[column].combine_chunks()).to_numpy()
        unseen = StoredRows(rows.keys[is_new], rows.values.filter(is_new))
        links += _sharing(reader_of(profile.dataset), unseen, between, column, confirmed, FURTHER_LINKS, steps)
    return links


def _sharing(
    reader: Reader, rows: StoredRows, source: str, column: str, confirmed: Keys, most: int, steps: dict | None = None
) -> list[Link]:
    """The values of `column` that appear beside each value of `source`."""
    cells = {"source": rows.values[source], "value": rows.values[column], "key": rows.keys}
    table = pa.table(cells | {"confirmed": among(rows.keys, confirmed)}).drop_null()
    pairs = table.group_by(["source", "value"]).aggregate([("key", "count"), ("key", "max"), ("confirmed", "sum")])
    pairs = pairs.sort_by([("confirmed_sum", "descending"), ("key_count", "descending"), ("key_max", "descending")])
    return [
        Link(
            Entity.of(reader, column, pair["value"], pair["key_max"]),
            pair["key_count"],
            pair["confirmed_sum"],
            steps[reader.reference(source, pair["source"])] if steps else None,
        )
        for pair in pairs[:most].to_pylist()
    ]


def _weight(link: Link) -> tuple[int, int]:
    return -link.confirmed, -link.rows
