"""The entities that one shares rows with, and theirs in turn: this device's cards, and those cards' users."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Keys, among
from triage.domain.desk.entities.peers import personal_columns
from triage.domain.desk.entities.profile import Profile
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.rows import StoredRows
from triage.models import Dataset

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
    direct = [
        link
        for column in entities
        if column != own.column
        for link in _sharing(dataset, profile.stored, own.column, column, confirmed, LINKS_A_COLUMN)
    ]
    further: dict[Entity, Link] = {}
    # Everyone shares a busy merchant, so only what ties rows together is followed, or found, in the second step.
    personal = personal_columns(dataset)
    for between in personal:
        steps = [link.entity for link in direct if link.entity.column == between]
        if steps:
            rows = Entity.rows_of(steps, entities)
            for link in _beyond(rows, steps, [name for name in personal if name != between], profile, confirmed):
                further.setdefault(link.entity, link)
    return sorted(direct, key=_weight) + sorted(further.values(), key=_weight)[:FURTHER_LINKS]


def _beyond(
    rows: StoredRows, steps: list[Entity], columns: Sequence[str], profile: Profile, confirmed: Keys
) -> list[Link]:
    between, links = steps[0].column, []
    for column in columns:
        is_new = ~pc.is_in(rows.values[column], profile.stored.values[column].combine_chunks()).to_numpy()
        unseen = StoredRows(rows.keys[is_new], rows.values.filter(is_new))
        links += _sharing(profile.dataset, unseen, between, column, confirmed, FURTHER_LINKS, steps)
    return links


def _sharing(
    dataset: Dataset,
    rows: StoredRows,
    source: str,
    column: str,
    confirmed: Keys,
    most: int,
    steps: Sequence[Entity] = (),
) -> list[Link]:
    """The values of `column` that appear beside each value of `source`."""
    cells = {"source": rows.values[source], "value": rows.values[column], "key": rows.keys}
    table = pa.table(cells | {"confirmed": among(rows.keys, confirmed)}).drop_null()
    pairs = table.group_by(["source", "value"]).aggregate([("key", "count"), ("key", "max"), ("confirmed", "sum")])
    pairs = pairs.sort_by([("confirmed_sum", "descending"), ("key_count", "descending"), ("key_max", "descending")])
    return [
        Link(
            Entity(dataset, column, pair["value"], pair["key_max"]),
            pair["key_count"],
            pair["confirmed_sum"],
            steps[steps.index(Entity(dataset, source, pair["source"]))] if steps else None,
        )
        for pair in pairs[:most].to_pylist()
    ]


def _weight(link: Link) -> tuple[int, int]:
    return -link.confirmed, -link.rows
