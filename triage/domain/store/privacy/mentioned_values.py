"""Texts are masked by searching them for the values of stored rows, and they outlast those rows."""

from collections.abc import Iterator

from django.db import transaction

from triage.domain.store.privacy.fields import TEXTS, records_with_texts
from triage.domain.store.privacy.known_values import KnownValues
from triage.domain.store.privacy.masks import Mask
from triage.models import Dataset, MentionedValue

TEXTS_AT_ONCE = 500


def keep_mentioned_values(dataset: Dataset) -> None:
    """Call it before rows or columns go. It keeps the masked values that some text spells, and no others."""
    columns = Mask(dataset).columns.union(dataset.mentioned_values.values_list("column", flat=True))
    if not columns:
        return
    known, texts = KnownValues(dataset, columns), list(set(_texts_of(dataset)))
    mentioned = {
        (column, value.lower())
        for start in range(0, len(texts), TEXTS_AT_ONCE)
        for _, column, value in known.find("\n".join(texts[start : start + TEXTS_AT_ONCE]))
    }
    with transaction.atomic():
        dataset.mentioned_values.all().delete()
        kept = (MentionedValue(dataset=dataset, column=column, value=value) for column, value in mentioned)
        MentionedValue.objects.bulk_create(kept, batch_size=1000)


def _texts_of(dataset: Dataset) -> Iterator[str]:
    for records in records_with_texts(dataset):
        texts = TEXTS[records.model]
        if fields := texts.prose + texts.settings:
            yield from _within(list(records.order_by().values_list(*fields).distinct()))


def _within(data: object) -> Iterator[str]:
    if isinstance(data, list | tuple):
        for each in data:
            yield from _within(each)
    elif isinstance(data, str):
        yield data
