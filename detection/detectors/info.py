"""What is known of a detector without loading it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from detection.errors import InputError


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    default: float
    low: float
    high: float

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)


@dataclass(frozen=True)
class DetectorInfo:
    name: str
    location: str
    """`module:Class`."""
    title: str
    sees: str
    misses: str
    parameters: tuple[Parameter, ...] = ()
    timed: bool = False
    """It reads each row in its place in time, where the others read a matrix."""

    def create(self, parameters: Mapping[str, float] | None = None, *, seed: int = 0) -> Any:
        return resolve_name(self.location)(seed=seed, **self.checked(parameters or {}))

    def checked(self, given: Mapping[str, float]) -> dict[str, float]:
        """All of its parameters: the given ones checked, and the rest at their defaults."""
        known = [parameter.name for parameter in self.parameters]
        if unknown := sorted(given.keys() - known):
            offered = ", ".join(known) or "none"
            raise InputError(f'Detector "{self.name}" has no parameter "{unknown[0]}". It has: {offered}.')
        values = {}
        for parameter in self.parameters:
            value = given.get(parameter.name, parameter.default)
            if not parameter.low <= value <= parameter.high or (parameter.whole and value != int(value)):
                raise InputError(
                    f'Detector "{self.name}": {parameter.name} cannot be {value:g}. '
                    f"Give a {'whole ' if parameter.whole else ''}number from {parameter.low:g} to {parameter.high:g}."
                )
            values[parameter.name] = int(value) if parameter.whole else value
        return values
