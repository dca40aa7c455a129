"""Where else an entity's value appears: in other columns, and in the reader's other datasets."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa

from detection.arrays import Keys, among
from triage.domain.core.permissions import datasets_of
from triage.domain.desk.entities.profile import Entity
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import recall_entity
from triage.models import Dataset, User

LONGEST_CODE = 6
"""Numbers up to this long meet by chance, as customer 12 and host 12 do, so their columns must have the same name."""


@dataclass(frozen=True)
class Sighting:
    dataset: Dataset
    entity: Entity
    keys: Keys
    confirmed: int

    @property
    def rows(self) -> int:
        return len(self.keys)


def sightings_of(user: User, dataset: Dataset, references: Mapping[str, str]) -> list[Sighting]:
    """Of these entities, given by column. Those with most confirmed rows come first."""
    reader = reader_of(dataset)
    values = {column: reader.resolve(column, reference) for column, reference in references.items()}
    places = [(other, name) for other in datasets_of(user) for name in other.roles.entities]
    sought = dict.fromkeys(
        (other, name, value)
        for column, value in values.items()
        for other, name in places
        if not (other == dataset and values.get(name) == value)
        if name.casefold() == column.casefold() or not _is_code(value)
        # To lead to where it is shown would unmask it.
        if not reader.hides(column, value) or reader_of(other).hides(name, value)
    )
    found = [sighting for place in sought if (sighting := _sighting(user, *place))]
    return sorted(found, key=lambda sighting: (-sighting.confirmed, -sighting.rows))


def _is_code(value: str) -> bool:
    return value.isdecimal() and len(value) <= LONGEST_CODE


def _sighting(user: User, dataset: Dataset, column: str, value: str) -> Sighting | None:
    try:
        keys = recall_entity(dataset, column, [value], [column]).keys
    except pa.ArrowInvalid:  # The column holds numbers, and this is none.
        return None
    if not len(keys):
        return None
    entity = Entity.of(reader_of(dataset), column, value, int(keys[0]))
    return Sighting(dataset, entity, keys, int(among(keys, confirmed_keys(user, dataset)).sum()))
