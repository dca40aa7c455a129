from datetime import timedelta

import time_machine
from django.core.cache import cache
from django.utils.timezone import now

from triage.models import CacheEntry


def test_values_are_stored_as_json(db):
    cache.set("tries", [1.5], 60)
    cache.set("tries", [2.5, 1.5], 60)

    assert cache.get("tries") == CacheEntry.objects.get().value == [2.5, 1.5]
    assert (cache.delete("tries"), cache.delete("tries"), cache.get("tries", [])) == (True, False, [])


def test_a_key_is_added_once_until_it_expires(db):
    assert [cache.add("code", "y", 60) for _ in range(2)] == [True, False]

    with time_machine.travel(now() + timedelta(seconds=61)):
        assert cache.get("code") is None
        assert cache.add("code", "y", 60)
