"""Tuned values of the ledger checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LedgerTuning:
    regular_repeats: int = 3
    """An amount that a payee gets again on so many further days is a fixed price. Fewer would hide duplicates."""
    regular_jitter: float = 0.25
    """With fewer repeats it is regular if its gaps differ by this share at most."""
    just_under_share: float = 0.88
    """An amount from this share of a limit is just under it."""
    least_split_surprise: float = 8.0
    """Less would list the chance runs of busy payees."""
    customary_share: float = 0.02
    """What more rows than this do is the office's custom, and ranks low."""
    certain_bonus: float = 6.0
    """Added to the surprise of a finding that is wrong in itself, to put it before rows that are only odd."""
    likely_bonus: float = 3.0
    """The same, for a finding that often has an honest cause."""
