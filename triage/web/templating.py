"""Makes every template read records through their reader, so that no page can forget the mask."""

from typing import Any

from django.db.models import Model

from triage.domain.store.privacy.fields import TEXTS
from triage.domain.store.privacy.shown import SHOWINGS, Shown


def bind_records_in_templates() -> None:
    """For `{{ case.title }}`, Django tries `case["title"]` before it tries the attribute."""
    for model in TEXTS:
        model.__getitem__ = _look_up  # type: ignore[index]


def _look_up(record: Model, name: Any) -> Any:
    if (type(record), name) not in SHOWINGS:
        raise IndexError(name)
    try:
        return getattr(Shown(record), name)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Django would swallow these, and show the attribute as it is stored.
        raise RuntimeError(f"{type(record).__name__}.{name} could not be shown.") from error
