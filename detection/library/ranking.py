"""`detection.rank`."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

from detection.detectors.registry import check_parameters
from detection.errors import InputError
from detection.history.top import rank_table
from detection.library.results import RankedFrame
from detection.library.rows import CallersRows
from detection.ranking.settings import RankBy, RankingSettings
from detection.tables.matching.recurring import parse_window


def rank(
    frame: Any,
    top: int = 20,
    labels: Any = None,
    score: Any = None,
    *,
    detector: str | None = None,
    rank_by: str = "chance",
    seed: int = 0,
    maintenance: Sequence[str] = (),
    progress: Callable[[float], None] | None = None,
    **roles: Any,
) -> RankedFrame:
    """The `top` rows that are most worth a look, with `rank`, `score` and `reasons`, on the frame's own index.

    `labels` are known outcomes: a column's name, or a Series of true and false on part of the index. Their rows teach
    the ranker and are not listed. `score` is your own model's, as a name, a Series or an array: higher is riskier.
    Several are given as a list of names.
    `lookups` are frames by the column that each is joined on, such as `{"customer": customers}`.
    Roles that are not named (`time`, `entities`, `amount`, `measures`, `categories`, `texts`, `ignore`) are inferred.
    """
    check_count(top, "top")
    settings = ranking_settings(seed, rank_by, detector, maintenance)
    rows = CallersRows.read(frame, labels, score, **roles)
    found = rows.given.completed(rows.table)
    settings.check_amount(found)
    if maintenance and not found.time:
        raise InputError("A maintenance window needs a column of times. Name it as the time.")
    best = rank_table(rows.table, found, settings, top, progress, maintenance)
    if detector in best.notes:
        raise InputError(f'Detector "{detector}" cannot rank these rows. {best.notes[detector]}')
    return RankedFrame.of(best.picks, rows.index_at([pick.key for pick in best.picks]), rows.table, found)


def ranking_settings(
    seed: int, rank_by: str, detector: str | None = None, maintenance: Sequence[str] = ()
) -> RankingSettings:
    for window in maintenance:
        parse_window(window)
    check_count(seed, "seed", least=0)
    if rank_by not in list(RankBy):
        raise InputError(f'Rows cannot be ranked by "{rank_by}". Choose {" or ".join(RankBy)}.')
    detectors = {detector: check_parameters(detector, {})} if detector else {}
    return RankingSettings(seed=seed, detectors=detectors, rank_by=RankBy(rank_by))


def check_share(share: float, name: str) -> None:
    if not 0 <= share <= 1:
        raise InputError(f'"{name}" cannot be {share!r}. Give a share from 0 to 1.')


def check_count(count: object, name: str, least: int = 1, most: float = math.inf) -> None:
    if not isinstance(count, Integral) or not least <= int(count) <= most:
        limit = f" to {most:,}" if math.isfinite(most) else ""
        raise InputError(f'"{name}" cannot be {count!r}. Give a whole number from {least}{limit}.')
