"""Units that a dashboard scales to suit each value, so that one column holds both 240 ms and 4.2 s."""

_DECIMAL = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_BINARY = {f"{prefix}i": 1024.0**power for power, prefix in enumerate("KMGTP", 1)}
_METRIC = {"u": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9}
_SECONDS = {
    "ns": 1e-9,
    "us μs": 1e-6,
    "ms": 1e-3,
    "s sec secs second seconds": 1.0,
    "min mins minute minutes": 60.0,
    "h hr hrs hour hours": 3_600.0,
    "d day days": 86_400.0,
    "week weeks": 604_800.0,
}


def _prefixed(prefixes: dict[str, float], *spellings: str) -> dict[str, float]:
    return {prefix + unit: size for prefix, size in prefixes.items() for unit in spellings}


_QUANTITIES = (
    {unit: size for spellings, size in _SECONDS.items() for unit in spellings.split()},
    _prefixed(_DECIMAL | _BINARY, "B") | {"bytes": 1.0},
    _prefixed(_DECIMAL | _BINARY, "B/s", "Bps"),
    _prefixed(_DECIMAL | _BINARY, "b", "bit"),
    _prefixed(_DECIMAL | _BINARY, "b/s", "bit/s", "bps"),
    {"mg": 1e-3, "g": 1.0, "kg": 1e3, "t": 1e6},
    {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3},
    *(_prefixed(_METRIC, unit) for unit in ("W", "Wh", "Hz", "V", "Pa")),
)


def conversions_to(unit: str) -> dict[str, float]:
    """How many of this unit each unit of the same quantity is."""
    sizes = next((sizes for sizes in _QUANTITIES if unit in sizes), {unit: 1.0})
    return {other: size / sizes[unit] for other, size in sizes.items()}
