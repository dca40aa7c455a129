"""What an assessment depends on. When any of it changes, the cached ones are made again."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import detection
from triage.models import Dataset

LIBRARIES = ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


def recipe_of(dataset: Dataset) -> str:
    roles, ranking = dataset.roles, dataset.ranking
    normal_uploads = list(dataset.uploads.filter(known_normal=True).order_by("pk").values_list("pk", flat=True))
    parts = (_code(), roles, ranking, dataset.normal_from, dataset.normal_until, normal_uploads)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _code() -> str:
    digest = hashlib.sha256(repr([version(name) for name in LIBRARIES]).encode())
    for source in sorted(Path(detection.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
