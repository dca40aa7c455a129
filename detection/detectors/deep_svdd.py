from dataclasses import dataclass

import numpy as np

from detection.arrays import Matrix, Scores
from detection.detectors.base import TRAINING_LIMIT, Detector, NotApplicable, plain_distance

BATCH_ROWS = 128
EMBEDDING = 8
LEARNING_RATE = 0.01
LEAK = 0.1
WEIGHT_DECAY = 1e-4
LEFT_OUTSIDE = 0.05
"""The farthest rows of a batch are not pulled in, so that the network does not bend itself around outliers."""
LEAST_PROBE_DISTANCE = 1e-3
"""Training holds the probes' squared distance near 1 or more. Below this, the network has collapsed."""


@dataclass(kw_only=True)
class DeepSvdd(Detector):
    """Distance from the centre of an embedding that is trained to pull the reference together. Needs many rows.

    Mapping every input to the centre would meet that aim perfectly. Against this collapse, the loss also pushes away
    probes, which are reference rows with noise added: d(row) + exp(-d(probe)), where d is the squared distance.
    """

    width: int = 64
    steps: int = 600

    sample_rows = 8_192

    def _fit(self, reference: Matrix) -> None:
        random, reference = np.random.default_rng(self.seed), reference.clip(-TRAINING_LIMIT, TRAINING_LIMIT)
        inputs = reference.shape[1] + 1
        self._weights = [
            random.normal(0, inputs**-0.5, (inputs, self.width)),
            random.normal(0, self.width**-0.5, (self.width, EMBEDDING)),
        ]
        self._centre = self._forward(reference)[2].mean(axis=0)
        means = [np.zeros_like(layer) for layer in self._weights]
        squares = [np.zeros_like(layer) for layer in self._weights]
        for step in range(self.steps):
            rows = reference[random.integers(len(reference), size=BATCH_ROWS)]
            gradients = self._gradients(rows, rows + random.normal(size=rows.shape))
            # Adam, with a rate that falls to zero.
            for layer, gradient, mean, square in zip(self._weights, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient + WEIGHT_DECAY * layer - mean)
                square += 0.01 * (gradient**2 - square)
                layer -= LEARNING_RATE * (1 - step / self.steps) * mean / (np.sqrt(square) + 1e-4)
        self._rows = len(reference)
        if not self._distances(reference + random.normal(size=reference.shape)).mean() > LEAST_PROBE_DISTANCE:
            raise NotApplicable("Its network collapsed, and would give every row the same score.")

    def _score(self, rows: Matrix) -> Scores:
        return self._distances(rows) + plain_distance(rows, self._rows)

    def _distances(self, rows: Matrix) -> Scores:
        return ((self._forward(rows)[2] - self._centre) ** 2).sum(axis=1)

    def _forward(self, rows: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        inputs = np.column_stack([rows, np.ones(len(rows))])
        hidden = inputs @ self._weights[0]
        hidden = np.maximum(hidden, LEAK * hidden)
        return inputs, hidden, hidden @ self._weights[1]

    def _gradients(self, rows: Matrix, probes: Matrix) -> list[Matrix]:
        inputs, hidden, embedded = self._forward(np.vstack([rows, probes]))
        offsets = embedded - self._centre
        distances = (offsets**2).sum(axis=1)
        own, probed = np.split(distances, 2)
        pull = np.r_[own <= np.quantile(own, 1 - LEFT_OUTSIDE), -np.exp(-probed)]
        outer = 2 * offsets * pull[:, None] / len(rows)
        inner = outer @ self._weights[1].T * np.where(hidden > 0, 1, LEAK)
        return [inputs.T @ inner, hidden.T @ outer]
