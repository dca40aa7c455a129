"""Judging text, and the runs that log lines come in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextTuning:
    variants: int = 5
    """So many lines that differ in one word make that word a variable. Fewer merge "started" with "stopped"."""
    variants_when_short: int = 30
    """The same in a line of two words, such as /product/red-hat. Fewer merge the pages of a small site."""
    template_weight: float = 1.3
    """How loudly a rare template speaks, against a rare category."""
    short_text: int = 30
    """Odd characters count in full from this many on. Lower puts odd names and codes before odd sentences."""
    characters_in_logs: float = 0.5
    """What is left of the views of characters in a log, where every seldom template is spelt oddly."""
    trouble_weight: float = 3.0
    """What the log of its repeats adds to a message of trouble. At 0 one error counts as much as a hundred."""
    most_repeats: int = 50
    """More add nothing, or a large log's errors would drown every other finding."""


@dataclass(frozen=True)
class RunTuning:
    pause_seconds: int = 600
    """A longer pause ends a run. More joins slow attempts, and also unrelated ones."""
    fewest_failures: int = 8
    """In a run of failures. Fewer is a person who forgot a password."""
    failures_before_success: int = 5
    failing_share: float = 0.7
    """Of an actor's attempts during a run. Less takes a busy, clumsy client for an attacker."""
    flood_lines: int = 20
    """Of one template within a pause of each other, to be a flood."""
    flood_ratio: float = 10.0
    """And this many times its usual number. Less takes every busy morning for a flood."""
    start_up_templates: int = 10
    """So many seldom kinds of line at once are one start-up. Fewer would join a fault to the lines around it."""
    seldom_share: float = 0.05
    """Such a kind comes in this share of a log's minutes at most."""
    least_surprise: float = 5.0
    """Of a run, before its length is counted. It sets runs against the other ways of being odd."""


@dataclass(frozen=True)
class TextModelTuning:
    pseudo_negatives: int = 400
    """Unreviewed rows taken as normal. More know ordinary text better, and hold more incidents."""
    pseudo_negative_weight: float = 0.5
    penalty: float = 0.1
    """More trusts single words less."""
    most_share: float = 0.7
    """Of the learner's log odds, where there is nothing but text."""
    other_column: float = 0.3
    """What a column that is not text takes from that share, against a text's 1."""
