"""Figures at one operating point, counted from rows or worked out from rates."""

from dataclasses import dataclass

from detection.arrays import Mask
from detection.errors import InputError


@dataclass(frozen=True)
class Confusion:
    """The four counts and their ratios. A ratio with nothing to divide by is None."""

    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float
    precision: float | None
    f1: float | None
    tpr: float | None
    fpr: float | None
    fnr: float | None


def count_confusion(incident: Mask, flagged: Mask) -> Confusion:
    return _with_ratios(
        found=int((incident & flagged).sum()),
        false_alarms=int((~incident & flagged).sum()),
        missed=int((incident & ~flagged).sum()),
        passed=int((~incident & ~flagged).sum()),
    )


def expect_confusion(*, tpr: float, fpr: float, base_rate: float, rows: int) -> Confusion:
    """The base-rate calculator: what a detector with these rates makes of so many rows."""
    for name, share in {"true-positive rate": tpr, "false-positive rate": fpr, "base rate": base_rate}.items():
        if not 0 <= share <= 1:
            raise InputError(f"The {name} is {share:g}. Give a share from 0 to 1.")
    incidents = rows * base_rate
    normal = rows - incidents
    return _with_ratios(
        found=incidents * tpr, false_alarms=normal * fpr, missed=incidents * (1 - tpr), passed=normal * (1 - fpr)
    )


def _with_ratios(*, found: float, false_alarms: float, missed: float, passed: float) -> Confusion:
    return Confusion(
        true_positives=found,
        false_positives=false_alarms,
        false_negatives=missed,
        true_negatives=passed,
        precision=_ratio(found, found + false_alarms),
        f1=_ratio(2 * found, 2 * found + false_alarms + missed),
        tpr=_ratio(found, found + missed),
        fpr=_ratio(false_alarms, false_alarms + passed),
        fnr=_ratio(missed, found + missed),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
