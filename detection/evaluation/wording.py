"""How a figure is written, on a page and in a terminal."""


def figure(value: float | None) -> str:
    """Three decimals, and more for a figure so small that it would read as none."""
    if value is None:
        return "unknown"
    return f"{value:.2g}" if 0 < value < 0.01 else f"{value:.3f}"
