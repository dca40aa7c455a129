"""The ranker and the detectors as scikit-learn outlier estimators. There, a lower score is odder."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from detection.arrays import Scores
from detection.detectors.base import NotApplicable
from detection.detectors.registry import DETECTORS, create_detector
from detection.errors import InputError
from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.library.ranking import ranking_settings
from detection.library.rows import CallersRows
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback
from detection.ranking.ranker import row_scores
from detection.stacking import stack


class _OutlierEstimator(OutlierMixin, BaseEstimator, ABC):
    contamination: float
    random_state: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        if not 0 < self.contamination <= 0.5:
            raise InputError(f"contamination cannot be {self.contamination!r}. Give a share above 0, up to 0.5.")
        is_seed = isinstance(self.random_state, int)
        self._fit(X, self.random_state if is_seed else check_random_state(self.random_state).randint(2**31))
        self.offset_ = np.quantile(-self._oddness(X), self.contamination)
        return self

    def score_samples(self, X: Any) -> Scores:
        check_is_fitted(self)
        return -self._oddness(X)

    def decision_function(self, X: Any) -> Scores:
        """Below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int64]:
        """-1 for an outlier, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _matrix(self, X: Any, *, reset: bool) -> NDArray[np.float64]:
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)

    @abstractmethod
    def _fit(self, X: Any, seed: int) -> None: ...

    @abstractmethod
    def _oddness(self, X: Any) -> Scores: ...


class DetectorEstimator(_OutlierEstimator):
    """One named detector on a matrix of numbers. `contamination` is the share of the fitted rows that it flags."""

    def __init__(
        self,
        detector: str = "iforest",
        parameters: dict[str, float] | None = None,
        contamination: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.parameters = parameters
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Any, seed: int) -> None:
        detector = create_detector(self.detector, self.parameters, seed=seed)
        if DETECTORS[self.detector].timed:
            raise InputError(f'"{self.detector}" needs times. Use RankerEstimator("{self.detector}") on a frame.')
        try:
            self.detector_ = detector.fit(self._matrix(X, reset=True))
        except NotApplicable as reason:
            raise InputError(f'Detector "{self.detector}" cannot be fitted. {reason}') from None

    def _oddness(self, X: Any) -> Scores:
        return self.detector_.score(self._matrix(X, reset=False))


class RankerEstimator(_OutlierEstimator):
    """The default ranker, or one detector within it, on a matrix or on a frame with times, entities and text.

    `roles` holds `rank`'s keywords for them. New rows are scored together, as one delivery after the fitted rows, since
    a burst is odd where none of its rows is. So a new row's score can depend on the rows that come with it.
    """

    def __init__(
        self,
        detector: str | None = None,
        roles: dict[str, Any] | None = None,
        contamination: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.roles = roles
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Any, seed: int) -> None:
        frame = self._frame(X, reset=True)
        every_column = {} if isinstance(X, pd.DataFrame) else {"measures": frame.columns}
        rows = CallersRows.read(frame, **(self.roles or every_column))
        self.columns_, self.roles_ = rows.table.columns, rows.given.completed(rows.table)
        self.settings_ = ranking_settings(seed, "chance", self.detector)
        self.rows_ = fitted = rows.table.frame(self.roles_)
        self.fitted_scores_ = pd.Series(self._scores(fitted, among=fitted), _digests(fitted)).groupby(level=0).max()

    def _oddness(self, X: Any) -> Scores:
        frame = self._frame(X, reset=False)
        rows = CallersRows.read_more(frame, None, self.columns_, self.roles_).table.frame(self.roles_)
        # Scored against itself, a fitted row would seem to have happened twice.
        scores = pd.Series(self.fitted_scores_.reindex(_digests(rows)).to_numpy(), rows.index)
        if (is_new := scores.isna()).any():
            new = rows[is_new].rename(index=lambda key: key + self.rows_.index[-1])
            scores[is_new] = self._scores(new, among=stack([self.rows_, new]))
        # A row with no value at all is not read, and is not odd.
        return scores.reindex(np.arange(len(frame)) + 1, fill_value=0).to_numpy()

    def _scores(self, rows: pd.DataFrame, among: pd.DataFrame) -> Scores:
        assessor = Assessor(RowsInMemory(self.roles_, among), self.settings_, Feedback.none().keys)
        assessment = Assessment.combine(list(assessor.assess_arrivals(rows)))
        if self.detector in assessment.notes:
            raise InputError(f'Detector "{self.detector}" cannot score these rows. {assessment.notes[self.detector]}')
        return np.nan_to_num(row_scores(assessment, Feedback.none(), self.settings_, rows.index.to_numpy()))

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            return pd.DataFrame(self._matrix(X, reset=reset), columns=getattr(self, "feature_names_in_", None))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X if isinstance(X.index, pd.DatetimeIndex) else X.reset_index(drop=True)


def _digests(rows: pd.DataFrame) -> NDArray[np.uint64]:
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()
