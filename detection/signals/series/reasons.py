"""What one measure did during an episode, in the data's own units. Every figure is read off the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detection.arrays import Scores
from detection.glossary import Glossary
from detection.reasons import EpisodeKind, Picture, Reason
from detection.series.excerpt import Excerpt
from detection.series.findings import Finding
from detection.series.predictions import LAGS
from detection.series.usual import MOST_NEARBY, Nearby, UsualReading, other_rounds
from detection.series.views import ViewKind
from detection.signals.series.phrases import BRIEF, Phrases, same_time
from detection.wording import counted, duration

SHORT = 4
"""An episode of up to this many readings, after which the level comes back, is a spike."""
FEWEST_BESIDE = 6
"""The level before or after an episode is the median of as many readings as it has, and at least of so many."""
ALIKE_SHARE = 0.2
"""Of the nearby readings, those at which another measure was most as it is now."""
RELATED_ABOVE = 0.5
"""The correlation from which one measure is said to go with another."""
CALM_SHARE = 1 / 3
"""A stretch is one spike, and not erratic, if without its two largest moves their average falls to this share."""
STRONG_RATIO = 3.0
"""What the detectors put at so many times its usual peak is not called slight, however plain its figures look."""


@dataclass(frozen=True)
class Account:
    kind: EpisodeKind | None
    """None where nothing changed."""
    reason: Reason
    is_slight: bool = False
    """True, but too weak to argue for an alert."""


@dataclass(frozen=True)
class Contrast:
    usual: UsualReading
    words: str
    """Where the usual figures are from, as in "in the 3 days before"."""
    is_seasonal: bool = False


class Departure:
    """A measure over a span. The detectors chose it; an account is given only as far as plain figures bear it out."""

    def __init__(self, excerpt: Excerpt, span: range, finding: Finding, glossary: Glossary) -> None:
        self._excerpt, self._span, self._finding, self._glossary = excerpt, span, finding, glossary
        self._column = glossary.roles.numbers[finding.column]
        self._values = excerpt.values(self._column, is_counter=finding.is_counter)
        self._words = Phrases(excerpt, span, self._column, glossary, is_counter=finding.is_counter)
        self._own = self._values[span]
        self._nearby = Nearby.of(excerpt, span)

    @np.errstate(all="ignore")  # Sums of enormous readings overflow, and are then not told.
    def clear_account(self) -> Account | None:
        """One that sets a figure of the span outside its usual range."""
        kind = self._finding.view.kind
        if np.isnan(self._own).all():
            return self._blank() if not self._finding.is_counter or kind is ViewKind.BLANK else None
        # A frozen sensor also leaves its season, and that may be the view that saw it.
        if self._has_frozen and (stuck := self._stuck()):
            return stuck
        noise = self._spike if self._is_one_excursion else self._variation
        first = {ViewKind.STUCK: self._stuck, ViewKind.NOISE: noise, ViewKind.RELATION: self._relation}
        ways = (first.get(kind, self._level), self._level, self._spike, self._jump, self._variation, self._relation)
        return next(filter(None, (way() for way in dict.fromkeys(ways))), None)

    @np.errstate(all="ignore")
    def modest_account(self, *, is_by_shape: bool) -> Account:
        """For a span that is within every usual range, which says so unless the detectors are sure of it."""
        kind = EpisodeKind.SPIKE if len(self._span) <= BRIEF else EpisodeKind.STEP
        if np.isnan(self._own).all():
            return self._account(kind, f"Nothing stands out: {self._words.name} is unknown here, as after a restart")
        nearby, view = Nearby.of(self._excerpt, self._span, MOST_NEARBY), self._finding.view.kind
        mean = float(np.nanmean(self._own))
        comparison = self._compare(nearby, self._values, len(self._span))
        if not (nearby and comparison):
            return self._account(
                kind, f"{self._words.name} {self._words.was(mean)}, with too few readings to compare", mean
            )
        usual, is_sure = comparison.usual, self._finding.ratio > 1
        if is_sure and view is ViewKind.NOISE and (account := self._variation(nearby)):
            return account
        if is_by_shape and len(self._span) > BRIEF:
            ends = self._glossary.range(self._column, float(np.nanmin(self._own)), float(np.nanmax(self._own)))
            text = f"{self._words.name} ranged from {ends}{self._words.lasting}, in a pattern rare for it"
            return self._account(kind, text)
        last = self._values[: self._span.start][-LAGS:]
        if is_sure and view is ViewKind.JUMP and len(last) == LAGS and np.isfinite(last).all():
            text = f"{self._words.name} {self._words.was(mean)}, which breaks the rhythm of the readings just before"
            return self._slight_if(
                True, self._account(kind, f"{text} ({', '.join(map(self._words.figure, last))})", mean)
            )
        median = float(np.nanmedian(self._values[nearby.places]))
        text = f"{self._words.name} {self._words.was(mean, median)}"
        text += f", against a median of {self._words.figure(median, mean)} {comparison.words}"
        reason = replace(self._account(kind, text, mean).reason, expected=median)
        if not (is_sure and abs(mean - median) > (usual.high - usual.low) / 4):
            text = f"Nothing is clearly unusual, and this is among the least ordinary of what is left: {text}"
            return Account(None, replace(reason, markup=text))
        lately = self._compare(self._nearby, self._values, len(self._span)) or comparison
        if lately.usual.is_near(median):
            return self._slight_if(True, Account(kind, reason))
        # After a step the new level is the usual one nearby, and the old median lies far outside that.
        return Account(None, replace(reason, markup=f"Still at the level of an earlier change: {text}"))

    def _level(self) -> Account | None:
        lasting = self._own[np.isfinite(self._own)]
        if len(lasting) <= BRIEF:
            return None
        mean = float(lasting.mean())
        for comparison in self._comparisons(self._span):
            usual = comparison.usual
            without_peaks = np.sort(np.sign(mean - usual.median) * lasting)[:-BRIEF] * np.sign(mean - usual.median)
            is_brief = abs(without_peaks.mean() - usual.median) < abs(mean - usual.median) / 2
            if usual.excess(mean) and not (is_brief and self._spike()):
                return self._step(mean, comparison)
        return None

    def _step(self, mean: float, comparison: Contrast) -> Account:
        usual, before = comparison.usual, self._level_beside(after=False)
        ranged = f"{self._words.range(usual, mean)} {comparison.words}"
        after = self._level_beside(after=True)
        is_spike = len(self._span) <= SHORT and abs(after - before) < abs(mean - before) / 2
        kind = EpisodeKind.SPIKE if is_spike else EpisodeKind.STEP
        if comparison.is_seasonal or not abs(before - usual.median) < abs(mean - usual.median) / 2:
            side = "above" if mean > usual.median else "below"
            text = f"{self._words.name} {self._words.was(mean, usual.median)}, {side} its usual averages of {ranged}"
            return self._account(kind, text, mean, usual)
        stayed = " and stayed there" * (abs(after - mean) < abs(mean - before) / 2)
        up, down = ("spiked", "dropped") if is_spike else ("went up", "fell")
        moved = f"{up if mean > before else down} from about {self._words.figure(before, mean)}"
        moved += f" to an average of {self._words.figure(mean, usual.high if mean > before else usual.low)}"
        moved += f"{self._words.lasting}{stayed}"
        spike = self._spike()
        if spike and (float(spike.reason.actual or 0) > before) != (mean > before):
            joined = "then" if spike.reason.actual in self._own[: BRIEF + 1] else "and"
            both = Account(kind, replace(spike.reason, markup=f"{spike.reason.markup}, {joined} {moved}"))
            return self._slight_if(spike.is_slight and usual.is_near(mean), both)
        return self._account(kind, f"{self._words.name} {moved} (averages were usually {ranged})", mean, usual)

    def _spike(self) -> Account | None:
        found = []
        for verb, find, sign in (("spiked", np.nanargmax, 1), ("dropped", np.nanargmin, -1)):
            at = self._span[int(find(self._own))]
            peak = float(self._values[at])
            for comparison in self._comparisons(range(at, at + 1)):
                usual = comparison.usual
                if sign * (peak - usual.median) > 0 and (excess := usual.excess(peak, len(self._span))):
                    bound = usual.high if sign > 0 else usual.low
                    text = f"{self._words.name} {verb} to {self._words.figure(peak, bound)}"
                    text += f" (usually {self._words.range(usual, peak)} {comparison.words})"
                    found.append((excess, self._account(EpisodeKind.SPIKE, text, peak, usual)))
                    break
        return max(found, key=lambda each: each[0])[1] if found else None

    def _jump(self) -> Account | None:
        comparison = self._compare(self._nearby, self._moves, 1)
        if not comparison or np.isnan(self._moves[self._span]).all() or self._finding.view.kind is not ViewKind.JUMP:
            return None
        at = self._span[int(np.nanargmax(self._moves[self._span]))]
        old, new, most = self._values[at - 1], self._values[at], comparison.usual.high
        if self._moves[at] <= most or not comparison.usual.excess(self._moves[at], len(self._span)):
            return None
        text = f"{self._words.name} {'jumped' if new > old else 'fell'} from {self._words.figure(old, new)}"
        text += f" to {self._words.figure(new, old)} in one reading"
        text += f" (it usually moved by up to {self._words.figure(most, self._moves[at])} {comparison.words})"
        reason = replace(self._account(EpisodeKind.SPIKE, text, new).reason, expected=old)
        return self._slight_if(comparison.usual.is_near(self._moves[at]), Account(EpisodeKind.SPIKE, reason))

    def _variation(self, nearby: Nearby | None = None) -> Account | None:
        moves = self._moves[self._span][1:]
        comparison = self._compare(nearby or self._nearby, self._moves, len(moves))
        if not comparison or np.isfinite(moves).sum() <= BRIEF:
            return None
        mean, usual = float(np.nanmean(moves)), comparison.usual
        if not usual.excess(mean):
            return None
        is_erratic = mean > usual.high
        text = f"{self._words.name} was {'more erratic' if is_erratic else 'steadier'} than usual{self._words.lasting}:"
        text += f" it moved by {self._words.figure(mean, usual.high if is_erratic else usual.low)} a reading on average"
        text += f" (usually {self._words.range(usual, mean)} {comparison.words})"
        account = self._account(EpisodeKind.SPIKE if is_erratic else EpisodeKind.STEP, text)
        # Moves are never below 0, so a calm may be deep and still lie close to a wide range.
        return self._slight_if(usual.is_near(mean) and mean > usual.low / 2, account)

    def _relation(self) -> Account | None:
        """Against the nearby times at which the measure that it goes with most was as it is now."""
        others = [name for name in self._glossary.roles.numbers if name != self._column]
        if not (self._nearby and others):
            return None
        nearby, width = self._nearby, len(self._span)
        own = self._values[nearby.places]
        strength, other = max((_correlation(own, self._excerpt.values(name)[nearby.places]), name) for name in others)
        if strength <= RELATED_ABOVE or np.isnan((values := self._excerpt.values(other))[self._span]).all():
            return None
        now, then = float(np.nanmean(values[self._span])), nearby.means(values, width)
        alike = np.argsort(np.abs(then - now), kind="stable")[: int(ALIKE_SHARE * len(then))]
        usual, mean = UsualReading.of(nearby.means(self._values, width)[alike]), float(np.nanmean(self._own))
        if not (usual and usual.excess(mean) and then[alike].min() <= now <= then[alike].max()):
            return None
        text = f"{self._words.name} {self._words.was(mean, usual.median)}"
        text += f", which does not go with {self._glossary.name(other)} at {self._glossary.value(other, now)}"
        text += f" (usually {self._words.range(usual, mean)} at such times"
        kind = EpisodeKind.SPIKE if width <= BRIEF else EpisodeKind.STEP
        account = self._account(kind, f"{text} {self._words.where(nearby)})", mean, usual)
        return replace(account, reason=replace(account.reason, columns=(self._column, other)))

    def _stuck(self) -> Account | None:
        if len(self._own) <= BRIEF or not (self._own == self._own[0]).all():
            return None
        length = f"{counted(len(self._own), 'reading')} in a row ({duration(self._excerpt.seconds_across(self._span))})"
        text = f"{self._words.name} stayed at {self._words.figure(self._own[0])} for {length}"
        return self._slight_if(self._repeats_often, self._account(EpisodeKind.STUCK, text, self._own[0]))

    def _blank(self) -> Account:
        length = f" for {len(self._span):,} readings in a row" * (len(self._span) > 1)
        return self._account(EpisodeKind.GAP, f"{self._words.name} is blank{length}")

    def _comparisons(self, span: range) -> Iterator[Contrast]:
        """With the readings nearby, which is plainer, and then with the same time of other days."""
        if comparison := self._compare(self._nearby, self._values, len(span)):
            yield comparison
        rounds = other_rounds(self._excerpt, self._values, span, self._finding.cycle)
        if len(rounds) and (usual := UsualReading.of(np.nanmean(rounds, axis=1))):
            start = self._excerpt.times.iloc[span.start]
            yield Contrast(usual, same_time(self._finding.cycle, start, len(rounds), len(span)), is_seasonal=True)

    def _compare(self, nearby: Nearby | None, values: Scores, width: int) -> Contrast | None:
        usual = nearby and UsualReading.of(nearby.means(values, width))
        return Contrast(usual, self._words.where(nearby)) if nearby and usual else None

    def _level_beside(self, *, after: bool) -> float:
        count, span = max(len(self._span), FEWEST_BESIDE), self._span
        beside = self._values[span.stop : span.stop + count] if after else self._values[: span.start][-count:]
        beside = beside[np.isfinite(beside)]
        return float(np.median(beside)) if len(beside) >= FEWEST_BESIDE else np.nan

    @property
    def _repeats_often(self) -> bool:
        return self._nearby is not None and bool((self._moves[self._nearby.places] == 0).mean() > 0.5)

    @property
    def _has_frozen(self) -> bool:
        """It kept the value that it had before the span, which it seldom does."""
        return not self._moves[self._span].any() and not self._repeats_often

    @property
    def _is_one_excursion(self) -> bool:
        moves = np.sort(self._moves[self._span][1:])
        return len(moves) > BRIEF and bool(moves[:-2].mean() < CALM_SHARE * moves.mean())

    @cached_property
    def _moves(self) -> Scores:
        return np.abs(np.diff(self._values, prepend=np.nan))

    def _account(
        self, kind: EpisodeKind, text: str, actual: float | None = None, usual: UsualReading | None = None
    ) -> Account:
        picture = Picture.RATE if self._finding.is_counter else Picture.SERIES
        reason = Reason(text, (self._column,), None if actual is None else float(actual), picture=picture)
        if usual is None or actual is None:
            return Account(kind, reason)
        reason = replace(reason, expected=usual.median, low=usual.low, high=usual.high)
        return self._slight_if(usual.is_near(actual), Account(kind, reason))

    def _slight_if(self, looks_plain: bool, account: Account) -> Account:
        return replace(account, is_slight=looks_plain and self._finding.ratio < STRONG_RATIO)


def _correlation(one: Scores, other: Scores) -> float:
    """Its size, over the readings that both have."""
    has_both = np.isfinite(one) & np.isfinite(other)
    return float(np.nan_to_num(abs(np.corrcoef(one[has_both], other[has_both])[0, 1]))) if has_both.sum() > 1 else 0
