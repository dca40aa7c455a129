"""What an assessment depends on besides its rows. When any of it changes, the cached ones are made again."""

import hashlib
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from pathlib import Path

import detection
from detection.plugins import installed_versions
from detection.signals.settings import SignalSettings
from detection.tables.roles import Role
from triage.models import Dataset

LIBRARIES = ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
NOT_ASSESSING = (
    "evaluation",
    "library",
    "samples",
    "ranking/grouping",
    "ranking/learning",
    "ranking/sharing",
    "ranking/explain",
)
"""The folders of `detection` that assessing never imports, so that a change to them keeps the cache."""


def recipe_of(dataset: Dataset) -> str:
    roles, ranking = dataset.roles, dataset.ranking
    for name in filter(None, [roles.label, roles.row_id]):
        roles = roles.with_role(name, Role.IGNORED)
    formulas = dataset.added.bases(roles.ranked_columns)
    return digest_of(_code(), roles, formulas, [getattr(ranking, field.name) for field in fields(SignalSettings)])


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _code() -> str:
    root = Path(detection.__file__).parent
    unused = {path for folder in NOT_ASSESSING for path in (root / folder).rglob("*.py")}
    sources = [path.read_bytes() for path in sorted(root.rglob("*.py")) if path not in unused]
    return digest_of([version(name) for name in LIBRARIES], installed_versions(), sources)
