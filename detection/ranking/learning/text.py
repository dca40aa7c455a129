"""A logistic regression on the character n-grams of a row's text, so that one confirmed message finds its like."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from detection import tuning
from detection.account_numbers import mask_account_numbers
from detection.arrays import Keys, Scores
from detection.ranking.context import RankingContext
from detection.signals.text.corpus import Corpus, cells_of, in_pieces
from detection.tables.cells import text_bytes

NGRAM_LENGTHS = (2, 3, 5)
BUCKET_BITS = 18
BUCKETS = 2**BUCKET_BITS
REMEMBERED = 2_000
"""The newest so many rows of each outcome are learned from."""
PSEUDO_NEGATIVES = 400
"""Unreviewed rows that stand in for ordinary text."""
TELLING_LOG_ODDS, TOLD_WORDS = 1.5, 4
"""Words are told where the text alone adds this much to an ordinary row's log odds."""

_MIX = np.uint32(0x9E3779B1)


class TextModel:
    def __init__(self, context: RankingContext, sample: Keys, rng: np.random.Generator) -> None:
        tuned, rows, roles = tuning.text, context.assessment.rows, context.assessment.roles
        others = len(roles.ranked_columns) - len(roles.texts) - bool(roles.time)
        most_share = tuned.most_share_of_prose if context.prose_columns else tuned.most_share
        self.share = most_share * len(roles.texts) / (len(roles.texts) + tuned.other_column * others)
        """Of the learner's log odds."""
        self._texts = {column: cells_of(rows[column]) for column in sorted(roles.texts)}
        incidents, normal = context.confirmed[-REMEMBERED:], context.rejected[-REMEMBERED:]
        unreviewed = rng.choice(sample, min(len(sample), PSEUDO_NEGATIVES), replace=False)
        examples = np.r_[incidents, normal, unreviewed]
        targets = np.arange(len(examples)) < len(incidents)
        counts = {column: _counts_of_rows(texts.take(examples)) for column, texts in self._texts.items()}
        self._rarities = {column: _rarities(each) for column, each in counts.items()}
        matrix = sparse.hstack([self._weighted(column, each) for column, each in counts.items()], "csr")

        balance = (len(examples) - len(incidents)) / len(incidents)
        weights = np.repeat([balance, tuned.rejected_weight, 1], [len(incidents), len(normal), len(unreviewed)])

        used = np.unique(matrix.indices)
        self._weights, self._intercept = np.zeros(matrix.shape[1], np.float32), 0.0
        if len(used):
            model = LogisticRegression(C=1 / tuned.penalty, solver="liblinear", random_state=0)
            model.fit(matrix[:, used], targets, weights)
            self._weights[used], self._intercept = model.coef_[0], float(model.intercept_[0] - np.log(balance) / 2)
        self._usual_log_odds = float(np.median(matrix[~targets] @ self._weights)) + self._intercept

    def log_odds(self, positions: Keys) -> Scores:
        total = np.full(len(positions), self._intercept)
        for (column, texts), weights in zip(self._texts.items(), self._weights.reshape(-1, BUCKETS), strict=True):
            corpus = Corpus.of(texts.take(positions))
            by_shape = [self._weighted(column, _counts(piece)) @ weights for _, piece in in_pieces(corpus.shapes)]
            total += np.concatenate(by_shape)[corpus.codes]
        return total

    def telling_words(self, position: int) -> tuple[str, list[str]]:
        """The column and the words in it that most make a row like the confirmed ones, if it is."""
        if self.log_odds(np.array([position]))[0] < self._usual_log_odds + TELLING_LOG_ODDS:
            return "", []
        best: tuple[float, str, list[str]] = (0.0, "", [])
        for (column, texts), weights in zip(self._texts.items(), self._weights.reshape(-1, BUCKETS), strict=True):
            words = list(dict.fromkeys(mask_account_numbers(texts[position].as_py() or "").split()))[:200]
            if not words:
                continue
            credit = _counts_of_rows(pa.chunked_array([words])) @ (weights * self._rarities[column])
            chosen = np.sort(
                [place for place in np.argsort(-credit)[:TOLD_WORDS] if credit[place] > max(credit.max() / 3, 0)]
            )
            best = max(best, (float(credit.clip(0).sum()), column, [words[place] for place in chosen.astype(int)]))
        return best[1:]

    def _weighted(self, column: str, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = self._rarities[column][counts.indices]
        return normalize(counts, copy=False)


def _counts_of_rows(texts: pa.ChunkedArray) -> sparse.csr_array:
    corpus = Corpus.of(texts)
    return _counts(corpus.shapes)[corpus.codes]


def _counts(shapes: pa.StringArray) -> sparse.csr_array:
    """Whether each text has each hashed n-gram of bytes. Bucket 0 takes those that would reach past a text's end."""
    data, offsets = text_bytes(pc.binary_join_element_wise(" ", pc.ascii_lower(shapes), " ", ""))
    buckets = np.empty((len(data), len(NGRAM_LENGTHS)), np.int32)
    for column, length in enumerate(NGRAM_LENGTHS):
        hashes = np.full(len(data), length, np.uint32)
        for step in range(length):
            hashes = (hashes + np.roll(data, -step)) * _MIX
        buckets[:, column] = np.maximum(hashes >> (32 - BUCKET_BITS), 1)
        for back in range(1, length):
            buckets[np.maximum(offsets[1:] - back, offsets[:-1]), column] = 0
    parts = np.ones(buckets.size, np.float32), buckets.ravel(), offsets * np.int32(len(NGRAM_LENGTHS))
    counts = sparse.csr_array(parts, shape=(len(shapes), BUCKETS))
    counts.sum_duplicates()
    counts.data[:] = 1
    return counts


def _rarities(counts: sparse.csr_array) -> Scores:
    """The inverse document frequency of each n-gram."""
    rarities = 1 + np.log((counts.shape[0] + 1) / (np.bincount(counts.indices, minlength=BUCKETS) + 1))
    rarities[0] = 0
    return rarities.astype(np.float32)
