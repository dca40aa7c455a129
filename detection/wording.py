"""Numbers and counts as a reason shows them."""

import math


def number(value: float, beside: float | None = None) -> str:
    """About four significant digits, and as many more as tell the value from the one `beside` it."""
    if not math.isfinite(value) or abs(value) >= 1e15 or 0 < abs(value) < 1e-6:
        return f"{value:.4g}"
    if value == round(value):
        return f"{value + 0:,.0f}"
    decimals = max(3 - math.floor(math.log10(abs(value))), 2)
    if beside is not None and 0 < abs(value - beside) < math.inf:
        decimals = max(decimals, min(1 - math.floor(math.log10(abs(value - beside))), 12))
    if abs(value) < 1:
        return f"{value:.{decimals}f}".rstrip("0")
    whole, fraction = f"{value:,.{decimals}f}".split(".")
    return f"{whole}.{fraction[:2]}{fraction[2:].rstrip('0')}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def multiple(ratio: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f}".removesuffix(".0") + " times" if ratio < 1e6 else "over a million times"


def duration(seconds: float) -> str:
    """In the largest unit that fits twice or once, to within a hundredth."""
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 1.99 * size or abs(seconds - size) <= size / 100:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second") if seconds >= 1 else f"{number(float(f'{seconds:.2g}'))} seconds"


def span(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low, high)} to {number(high, low)}"


def share(fraction: float) -> str:
    """A percentage that does not round a small share to nothing."""
    return f"{fraction:.{max(0, -2 - math.floor(math.log10(fraction) - 0.3))}%}"
