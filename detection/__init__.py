"""Rank rows by how much they are worth a look, and learn from verdicts. Each name loads when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from detection.errors import InputError

if TYPE_CHECKING:
    from detection.library.client import Client
    from detection.library.estimators import DetectorEstimator, RankerEstimator
    from detection.library.loop import ReviewLoop
    from detection.library.ranking import rank
    from detection.library.replaying import replay
    from detection.library.studies import compare, evaluate

__all__ = [
    "Client",
    "DetectorEstimator",
    "InputError",
    "RankerEstimator",
    "ReviewLoop",
    "compare",
    "evaluate",
    "rank",
    "replay",
]

_MODULES = {
    "Client": "client",
    "DetectorEstimator": "estimators",
    "RankerEstimator": "estimators",
    "ReviewLoop": "loop",
    "compare": "studies",
    "evaluate": "studies",
    "rank": "ranking",
    "replay": "replaying",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"detection.library.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
