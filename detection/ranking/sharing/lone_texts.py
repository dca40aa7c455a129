"""The search among what people wrote, where no count of characters tells an incident: go to the rare topics."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Matrix
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.learning.embedding import SAMPLE_ROWS
from detection.ranking.sharing.coverage import COVERAGE
from detection.ranking.sharing.search import REMEMBERED
from detection.signals.text.corpus import JUDGED_CHARACTERS

NEIGHBOURS = 15
"""A text is judged by so many of its nearest. With fewer, a few copies would hide each other."""
REVIEWED_WEIGHT = 0.3
"""Of the likeness to the nearest reviewed text. More goes to new topics, however common."""


def loneliest_texts(candidates: Candidates, is_free: Mask, queued: Keys, count: int) -> Iterator[Choice]:
    """Of a random sample, those that share the fewest words with their nearest, and with what was reviewed."""
    context, places = candidates.context, candidates.sample(is_free, SAMPLE_ROWS)
    if not len(places):
        return
    rows = np.r_[candidates.rows[places], context.served[-REMEMBERED:], candidates.rows[queued]]
    texts = context.assessment.rows[context.prose_columns].iloc[rows]
    among_sample, to_reviewed = np.split(_likeness(texts, len(places)), [len(places)])

    np.fill_diagonal(among_sample, 0)
    company = np.sort(among_sample, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
    company[texts.iloc[: len(places)].isna().all(axis=1)] = 1
    reviewed = to_reviewed.max(axis=0, initial=0)
    for _ in places:
        loneliest = int((company + REVIEWED_WEIGHT * reviewed).argmin())
        yield Choice(int(places[loneliest]), COVERAGE)
        reviewed = np.maximum(reviewed, among_sample[loneliest])
        company[loneliest] = np.inf


def _likeness(texts: pd.DataFrame, first: int) -> Matrix:
    """The cosine of each row's TF-IDF with that of the first so many. A word that only one row has does not count."""
    # Imported here, so that a first queue is spared the second that scikit-learn takes.
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.preprocessing import normalize

    documents = [" ".join(cells)[:JUDGED_CHARACTERS] for cells in texts.astype("str").fillna("").to_numpy()]
    words = HashingVectorizer(token_pattern=r"[^\W\d_]{2,}", dtype=np.float32).transform(documents)
    frequencies = np.bincount(words.indices)[words.indices]
    words.data[:] = (1 + np.log(len(texts) / frequencies)) * (frequencies > 1)
    words = normalize(words)
    return (words @ words[:first].T).toarray()
