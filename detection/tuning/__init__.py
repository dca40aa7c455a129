"""Every value that was tuned on data, with what it trades. Read them where they are used: `tuning.shares.greed`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from detection.tuning import for_learning, for_ledger, for_series, for_signals, for_text

reference = for_signals.ReferenceTuning()
geometry = for_signals.GeometryTuning()
entities = for_signals.EntityTuning()
categories = for_signals.CategoryTuning()
ledger = for_ledger.LedgerTuning()

runs = for_text.RunTuning()
text = for_text.TextTuning()

series = for_series.SeriesTuning()
episodes = for_series.EpisodeTuning()

learner = for_learning.LearnerTuning()
search = for_learning.SearchTuning()
shares = for_learning.ShareTuning()


@contextmanager
def varied(section: str, **values: object) -> Iterator[None]:
    """For benchmarks: `with varied("shares", greed=1)`. It holds for the whole process."""
    usual = globals()[section]
    globals()[section] = replace(usual, **values)
    try:
        yield
    finally:
        globals()[section] = usual
