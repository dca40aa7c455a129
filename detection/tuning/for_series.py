"""The signals and episodes of regular series."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeriesTuning:
    long_run: int = 1_000
    """Readings in the long-run level. A new level that lasts half as many becomes the normal one."""
    recent: int = 144
    """Readings in the recent level. Fewer follows a drift sooner, and loses sight of a shift sooner."""
    level_points: int = 48
    """A level is the median of about this many evenly spaced local means. More is smoother and slower."""
    noise_range: tuple[float, float] = (0.4, 4.0)
    """How far the season may scale the noise. Wider trusts a straight-line fit further from its middle."""
    stray_limit: float = 4.0
    """In spreads, the most that one reading adds to the usual noise."""
    least_peak: float = 0.01
    """In spreads, the least that a usual peak is taken to be. More mutes the first move of a very steady measure."""
    season_rounds: int = 7
    """Other rounds of a cycle that a reading is compared with. More is steadier, and slower to follow a change."""
    season_gain: float = 0.97
    """A cycle must cut the error to this share of a simpler one's. Nearer to 1 would accept cycles that are noise."""
    fit_limit: float = 6.0
    """Values are pulled in to this many spreads for fitting, so that a spike does not bend the fit toward itself."""
    ridge: float = 0.01
    """In squared spreads. More ignores tight relations; less trusts ones that hold by chance."""


@dataclass(frozen=True)
class PeakTuning:
    later_weight: float = 0.05
    """What a later block counts for beside an earlier one. Small, so that the first of a kind stands out."""
    cap_quantile: float = 0.95
    """A block counts for at most `cap` times this quantile of the blocks."""
    cap: float = 2.0
    """More lets one glitch deafen a series."""
    glitch_blocks: int = 2
    """In a short series too, the cap ignores this many top blocks."""
    mean_limit: float = 8.0
    """No block adds more than this to the mean of the blocks."""
    doubt: float = 3.0
    """With this many blocks to go by, a deviation must be twice as large. More is slower to alert on a new series."""
    median_weight: float = 0.5
    """The series' median block is counted in with this weight, in case the few before were quiet by chance."""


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
    """In log odds, of what a kind, scale or measure is worth. More learns from fewer verdicts, and is misled sooner."""
    series_spread: float = 0.5
    """The same for each series."""


@dataclass(frozen=True)
class CounterTuning:
    least_rises: int = 12
    """Fewer would take a short trend for a counter."""
    falls_a_rise: float = 0.01
    restarts_a_rise: float = 0.1
    """More of either would take a sawtooth or a sparse count for a counter."""
    longest_gap: float = 8.0
    """In steps. Over a longer gap the rate is unknown, since a counter may idle or restart while nobody reads it."""


@dataclass(frozen=True)
class SilenceTuning:
    cheap_step: float = 600.0
    """Seconds. A missed reading of a slower series counts as so many of these. Less makes each one a stronger alert."""
    least_events: int = 20
    """A gap between events must lack this many. Fewer would alert on quiet hours."""
    least_overdue: float = 1800.0
    """Or, where they are regular, those of so many seconds. Less would alert on one lost heartbeat."""
    candidate_gap: float = 10.0
    """Only a gap of so many usual ones is compared with other days. Less takes longer."""
    beyond_routine: float = 4.0
    """It must also lack this many times what the feed's routine gaps do. Less alerts on feeds that come in bursts."""
