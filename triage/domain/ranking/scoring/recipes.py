"""What an assessment depends on besides its rows. When any of it changes, the cached ones are made again."""

import hashlib
import re
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from pathlib import Path

import detection
from detection.signals.settings import SignalSettings
from detection.tables.roles import Role
from triage.domain.store.derived_columns import formulas_among, ranked_roles
from triage.models import Dataset

LIBRARIES = ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
ASSESSOR = "detection.history.assessor"


def recipe_of(dataset: Dataset) -> str:
    roles, ranking = ranked_roles(dataset), dataset.ranking
    for name in filter(None, [roles.label, roles.row_id]):
        roles = roles.with_role(name, Role.IGNORED)
    formulas = formulas_among(dataset, roles.ranked_columns)
    return digest_of(_code(), roles, formulas, [getattr(ranking, field.name) for field in fields(SignalSettings)])


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _code() -> str:
    sources = sources_behind(ASSESSOR)
    return digest_of([version(name) for name in LIBRARIES], [sources[path] for path in sorted(sources)])


def sources_behind(module: str) -> dict[Path, str]:
    """The text of a module of `detection`, and of all there that it imports. A change to any other code is harmless."""
    root, sources, waiting = Path(detection.__file__).parent.parent, dict[Path, str](), [module]
    while waiting:
        named = root.joinpath(*waiting.pop().split("."))
        path = named / "__init__.py" if named.is_dir() else named.with_suffix(".py")
        if path.exists() and path not in sources:
            sources[path] = text = path.read_text(encoding="utf-8")
            for package, names in re.findall(r"from (detection[\w.]*) import (\([^)]*\)|.*)", text):
                waiting += [package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z_0-9]+\b", names))]
    # The registry names its detectors as text, so that each is imported only when it is used.
    return sources | {path: path.read_text(encoding="utf-8") for path in root.glob("detection/detectors/*.py")}
