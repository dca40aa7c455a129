"""Where else an entity's value appears: in other columns, and in the reader's other datasets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from detection.arrays import Keys, among
from triage.domain.core.permissions import datasets_of
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.entities import Entity
from triage.models import Dataset, User


@dataclass(frozen=True)
class Sighting:
    entity: Entity
    keys: Keys
    confirmed: int

    @property
    def dataset(self) -> Dataset:
        return self.entity.dataset

    @property
    def rows(self) -> int:
        return len(self.keys)


def sightings_of(user: User, entities: Sequence[Entity]) -> list[Sighting]:
    """Those with most confirmed rows come first."""
    places = [(dataset, name) for dataset in datasets_of(user) for name in dataset.roles.entities]
    known = {entity.elsewhere(entity.dataset, entity.column) for entity in entities}
    sought = dict.fromkeys(entity.elsewhere(*place) for entity in entities for place in places)
    found = [sighting for entity in sought if entity and entity not in known and (sighting := _sighting(user, entity))]
    return sorted(found, key=lambda sighting: (-sighting.confirmed, -sighting.rows))


def _sighting(user: User, entity: Entity) -> Sighting | None:
    try:
        keys = Entity.rows_of([entity], [entity.column]).keys
    except pa.ArrowInvalid:  # The column holds numbers, and this is none.
        return None
    if not len(keys):
        return None
    confirmed = among(keys, confirmed_keys(user, entity.dataset))
    return Sighting(replace(entity, key=int(keys[0])), keys, int(confirmed.sum()))
