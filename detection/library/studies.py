"""`detection.evaluate` and `detection.compare`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.detectors.registry import DETECTORS
from detection.errors import InputError
from detection.evaluation.comparison import standings
from detection.evaluation.comparison.columns import column_variants, every_column
from detection.evaluation.comparison.trial import plan_trial
from detection.evaluation.labelled import LabelledRows
from detection.evaluation.scorecard import DEFAULT_FALSE_POSITIVE_RATE, Scorecard
from detection.library.ranking import check_count, check_share
from detection.library.roles import as_names
from detection.library.rows import CallersRows
from detection.ranking.settings import RankingSettings
from detection.tables.role_checks import match_roles
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import Table


def evaluate(
    frame: Any,
    labels: Any,
    score: Any,
    *,
    k: int | Sequence[int] = (10, 50),
    threshold: float | None = None,
    fpr: float = DEFAULT_FALSE_POSITIVE_RATE,
    **roles: Any,
) -> Scorecard:
    """Judge scores against known labels. With `series=True`, a run of labelled rows also counts as one incident."""
    ks = np.atleast_1d(k).tolist()
    for each in ks or [k]:
        check_count(each, "k")
    check_share(fpr, "fpr")
    if labels is None or score is None:
        raise InputError("An evaluation needs both labels and a score. Name their columns, or give Series.")
    rows = CallersRows.read(frame, labels, score, **roles)
    given = match_roles(rows.given.roles, rows.table.names)
    judged = LabelledRows.from_table(rows.table, order_of_series(rows.table, given) if given.series else given)
    return judged.judge(_scores(rows.table, str(given.score)), ks, threshold=threshold, false_positive_rate=fpr)


def order_of_series(table: Table, given: Roles) -> Roles:
    """The given roles, with the time and the entities that these rows suggest."""
    found = suggest_roles(table.values, match_roles(given, table.names)).roles
    return replace(given, time=found.time, entities=found.entities)


def _scores(table: Table, name: str) -> Scores:
    """The reader blanks an infinite number, but an infinite score has a place in the order."""
    scores = table.values[name].to_pandas().to_numpy(float, copy=True)
    blank = np.flatnonzero(np.isnan(scores))
    written = pd.to_numeric(table.written[name].take(blank).to_pandas(), errors="coerce").to_numpy(float)
    scores[blank] = np.where(np.isinf(written), written, np.nan)
    return scores


def compare(
    frame: Any,
    labels: Any,
    score: Any = None,
    *,
    detectors: Sequence[str] = (),
    columns: Sequence[str] = (),
    supervised: bool = True,
    assumed_rate: float | None = None,
    k: int | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    **roles: Any,
) -> standings.Comparison:
    """Judge Triage beside the detectors (by default all), and beside itself with or without each of the `columns`."""
    if labels is None:
        raise InputError("A comparison needs labels. Name their column, or give a Series.")
    check_count(1 if k is None else k, "k")
    check_count(seed, "seed", least=0)
    tried = as_names(columns)
    ignore = as_names(roles.pop("ignore", ()))
    # An ignored column is read as text, unless it is to be tried.
    rows = CallersRows.read(frame, labels, score, ignore=[name for name in ignore if name not in tried], **roles)
    found = rows.given.completed(rows.table, ignore)
    variants = column_variants(found, tried, rows.table.values.schema)
    labelled = replace(LabelledRows.from_table(rows.table, every_column(found, variants.values())), roles=found)
    return standings.compare(
        plan_trial(labelled, assumed_rate=assumed_rate, k=k, seed=seed),
        RankingSettings(),
        detectors=as_names(detectors) or tuple(DETECTORS),
        variants=variants,
        supervised=supervised,
        progress=progress,
    )
