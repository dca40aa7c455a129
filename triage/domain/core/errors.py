"""Refusals that are neither bad input nor a missing permission."""

from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Manager, Model, QuerySet

Record = TypeVar("Record", bound=Model)


class Conflict(Exception):
    """The action no longer fits the state of things. The message says what changed."""


class NotFound(Exception):
    """There is no such thing, or none that this person may know of."""


def get_or_not_found(records: QuerySet[Record] | Manager[Record], **lookup: Any) -> Record:
    try:
        return records.get(**lookup)
    except ObjectDoesNotExist:
        raise NotFound(f"There is no such {records.model._meta.verbose_name}.") from None
