"""Tuned values of the ledger checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LedgerTuning:
    sampled_rows: int = 20_000
    """So many rows tell whether a file is a ledger. More would slow every file that is none."""
    alike_share: float = 0.7
    """A column with this share of the finest one's values may be the payee, and the finest its bank account."""
    quiet_share: float = 0.15
    """A day with less than this share of the usual postings is a day off. More would take slack days for holidays."""
    regular_repeats: int = 3
    """An amount that a payee gets again on so many further days is a fixed price. Fewer would hide duplicates."""
    regular_jitter: float = 0.25
    """With fewer repeats it is regular if its gaps differ by this share at most."""
    too_soon_share: float = 0.3
    """A regular payment within this share of its usual gap is a repeat. More would flag early payments."""
    near_days: int = 7
    """Equal amounts so close are a possible duplicate whatever their references. More would add chance pairs."""
    split_days: int = 2
    """The parts of a split follow each other within so many days."""
    just_under_share: float = 0.88
    """An amount from this share of a limit is just under it."""
    part_share: float = 0.3
    """Under a limit that the approvers show, a part of a split is at least this share of it."""
    least_split_surprise: float = 8.0
    """Less would list the chance runs of busy payees."""
    stable_rows: int = 3
    """A payee's detail is stable after so many rows."""
    new_after_days: int = 45
    """A payee counts as new only this long after the ledger begins."""
    dormant_days: int = 120
    """A payee is dormant after so long. Less would flag quarterly bills."""
    large_quantile: float = 0.9
    """An amount above this share of the others is large."""
    rent_quantile: float = 0.99
    """A first payment above this share of the others is not taken for rent. More would play down a large one-off."""
    customary_share: float = 0.02
    """What more rows than this do is the office's custom, and no finding."""
    never_customary: int = 5
    """So few rows are no custom, however small the ledger."""
    certain_bonus: float = 6.0
    """Added to the surprise of a finding that is wrong in itself, to put it before rows that are only odd."""
    likely_bonus: float = 3.0
    """The same, for a finding that often has an honest cause."""
    related_rows: int = 10
    """So many rows are shown beside a hit at most."""
