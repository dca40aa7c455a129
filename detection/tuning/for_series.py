"""The signals and episodes of regular series."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeriesTuning:
    long_run: int = 1_000
    """Readings in the long-run level. A new level that lasts half as many becomes the normal one."""
    recent: int = 144
    """Readings in the recent level. Fewer follows a drift sooner, and loses sight of a shift sooner."""
    noise_range: tuple[float, float] = (0.4, 4.0)
    """How far the season may scale the noise. Wider trusts a straight-line fit further from its middle."""
    least_peak: float = 0.01
    """In spreads, the least that a usual peak is taken to be. More mutes the first move of a very steady measure."""
    season_rounds: int = 7
    """Other rounds of a cycle that a reading is compared with. More is steadier, and slower to follow a change."""
    season_gain: float = 0.97
    """A cycle must cut the error to this share of a simpler one's. Nearer to 1 would accept cycles that are noise."""
    fit_limit: float = 6.0
    """Values are pulled in to this many spreads for fitting, so that a spike does not bend the fit toward itself."""
    later_weight: float = 0.05
    """What a later block's peak counts for beside an earlier one's. Small, so that the first of a kind stands out."""
    peak_cap: float = 2.0
    """A block counts for at most so many times the high ones. More lets one glitch deafen a series."""
    doubtful_blocks: float = 3.0
    """With this many blocks to go by, a deviation must be twice as large. More is slower to alert on a new series."""


@dataclass(frozen=True)
class EpisodeTuning:
    odd_above: float = 1.5
    """A measure is odd above this strength; 1 is every view at its usual peak. Lower makes episodes long and few."""
    lull: float = 0.5
    """The share of a block that an episode may pause for. More merges separate events; less splits a storm."""
    strong_above: float = 3.0
    """Episodes this strong are joined across series, and verdicts lift them by half. Lower follows chance more."""
    aftermath_penalty: float = 3.0
    """Log odds lost beside an alert of the same series."""
    aftermath_blocks: float = 3.5
    """Blocks over which that fades by e. More also hides incidents that come close together."""
    prior_spread: float = 1.5
    """In log odds, of what a kind or a measure is worth. More learns from fewer verdicts, and is misled sooner."""
    series_spread: float = 0.5
    """The same for each series."""
