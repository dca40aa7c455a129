"""The cache that web servers share. Django's own database cache unpickles whatever its table holds."""

from datetime import UTC, datetime
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.timezone import now

from triage.models import CacheEntry


class JsonCache(BaseCache):
    """Has the methods that allauth calls."""

    def __init__(self, location: str, options: dict[str, Any]) -> None:
        super().__init__(options)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        entry = self._entries(key, version).filter(expires_at__gt=now()).first()
        return entry.value if entry else default

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        CacheEntry.objects.update_or_create(key=self.make_key(key, version), defaults=self._fields(value, timeout))

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        """Of two that add one key at once, only one is told that it did."""
        CacheEntry.objects.filter(expires_at__lte=now()).delete()
        try:
            with transaction.atomic():
                CacheEntry.objects.create(key=self.make_key(key, version), **self._fields(value, timeout))
        except IntegrityError:
            return False
        return True

    def delete(self, key: str, version: int | None = None) -> bool:
        return self._entries(key, version).delete()[0] > 0

    def _entries(self, key: str, version: int | None) -> QuerySet[CacheEntry]:
        return CacheEntry.objects.filter(key=self.make_key(key, version))

    def _fields(self, value: Any, timeout: Any) -> dict[str, Any]:
        end = self.get_backend_timeout(timeout)
        expires_at = datetime.max.replace(tzinfo=UTC) if end is None else datetime.fromtimestamp(end, UTC)
        return {"value": value, "expires_at": expires_at}
