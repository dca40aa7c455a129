"""What installed packages add through entry points. Only whoever installs packages can add code."""

from importlib.metadata import entry_points
from typing import TypeVar

from detection.errors import InputError

T = TypeVar("T")

GROUPS = ("triage.detectors", "triage.signal_families")


def installed(group: str, kind: type[T]) -> list[T]:
    found = []
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        added = entry.load()
        if not isinstance(added, kind):
            raise InputError(f'The entry point "{entry.name}" of {group} is no {kind.__name__}. Mend or remove it.')
        found.append(added)
    return found


def installed_versions() -> list[str]:
    """Whatever was worked out with other plugins is out of date."""
    entries = [entry for group in GROUPS for entry in entry_points(group=group)]
    return sorted(f"{entry.value} {entry.dist and entry.dist.version}" for entry in entries)
