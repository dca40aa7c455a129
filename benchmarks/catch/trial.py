"""One case replayed under one variant of the ranker."""

import ast
import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.catch.cases import Case
from benchmarks.catch.peers import peer_models
from detection import tuning
from detection.evaluation.gain import LEARNING
from detection.evaluation.strategies import Notebook, Ranker
from detection.history import assessor
from detection.ranking.assessment import Assessment, assess
from detection.ranking.replay import Strategy, play
from detection.signals.settings import SignalSettings
from detection.tables.roles import Roles


@dataclass(frozen=True)
class Trial:
    seeds: int
    changes: tuple[str, ...] = ()
    """Of tuned values, as `section.name=value`."""
    without: tuple[str, ...] = ()
    """Kinds of view and feature that the ranker does not get."""
    cache: Path | None = None
    with_peers: bool = False

    def run(self, case: Case) -> pd.DataFrame:
        """A row for each seed and ranker."""
        results = []
        with self._variant(case):
            recording = case.recording()
            for seed in range(self.seeds):
                strategies: dict[str, Strategy] = {LEARNING: Ranker(recording, case.settings(seed))}
                if self.with_peers:
                    strategies |= {name: Notebook(recording, model) for name, model in peer_models(seed).items()}
                for name, strategy in strategies.items():
                    start = time.process_time()
                    picked = np.array([review.position for review in play(recording, case.plan, strategy)])
                    results.append((case.kind, case.name, seed, name, case.catch(picked), time.process_time() - start))
        return pd.DataFrame(results, columns=["kind", "case", "seed", "ranker", "catch", "seconds"])

    @contextmanager
    def _variant(self, case: Case) -> Iterator[None]:
        def assess_variant(*arguments: Any, **options: Any) -> Assessment:
            assessment = _cached(self.cache, case, *arguments) if self.cache else assess(*arguments, **options)
            return replace(assessment, views=self._kept(assessment.views), features=self._kept(assessment.features))

        with ExitStack() as stack:
            stack.enter_context(mock.patch.object(assessor, "assess", assess_variant))
            for change in self.changes:
                path, value = change.split("=")
                section, name = path.split(".")
                stack.enter_context(tuning.varied(section, **{name: ast.literal_eval(value)}))
            yield

    def _kept(self, signals: pd.DataFrame) -> pd.DataFrame:
        return signals.drop(columns=[signal for signal in signals if signal.kind.name in self.without])


def _cached(
    folder: Path, case: Case, rows: pd.DataFrame, history: pd.DataFrame, roles: Roles, settings: SignalSettings
) -> Assessment:
    """Made with one seed and as if nothing were confirmed, so that every seed and variant can share it."""
    by_role = [(name, roles.role_of(name)) for name in roles.ranked_columns]
    inputs = by_role, len(history), int(pd.util.hash_pandas_object(rows).sum())
    path = folder / f"{case.name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.arrow"
    if not path.exists():
        assessment = assess(rows, history, roles, replace(settings, seed=0))
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            assessment.save(file)
    with path.open("rb") as file:
        return Assessment.load(file)
