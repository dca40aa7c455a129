import warnings
from dataclasses import dataclass

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from detection.arrays import Matrix, Scores
from detection.detectors.base import TRAINING_LIMIT, Detector, plain_distance

BATCH_ROWS = 128


@dataclass(kw_only=True)
class Autoencoder(Detector):
    """Squared error of rebuilding the row through a narrow layer. Sees broken curved relations; needs many rows."""

    width: int = 32
    steps: int = 2_000

    sample_rows = 8_192

    def _fit(self, reference: Matrix) -> None:
        rows, columns = reference.shape
        self._rows, self._mean = rows, reference.mean(axis=0)
        if columns == 1:  # No layer is narrower than one column, so it is rebuilt as its mean.
            return
        epochs = max(1, self.steps // max(1, rows // BATCH_ROWS))
        self._network = MLPRegressor(
            hidden_layer_sizes=(self.width, min(columns, self.width) // 2, self.width),
            # A bounded activation cannot rebuild a value far outside the reference.
            activation="tanh",
            batch_size=min(BATCH_ROWS, rows),
            learning_rate_init=0.01,
            max_iter=epochs,
            # The loss rests on a plateau, where the network is still linear, before it learns a curve.
            n_iter_no_change=epochs,
            random_state=self.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._network.fit(reference, reference.clip(-TRAINING_LIMIT, TRAINING_LIMIT))

    def _score(self, rows: Matrix) -> Scores:
        rebuilt = self._network.predict(rows) if rows.shape[1] > 1 else self._mean
        return ((rows - rebuilt) ** 2).sum(axis=1) + plain_distance(rows, self._rows)
