"""Conversion between UCUM units, by ucumvert and Pint."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

MAX_UNIT_LENGTH = 64

CONVERTIBLE = frozenset({
    "10*", "10^", "%", "[ppth]", "[ppm]", "[ppb]",
    "m", "[in_i]", "[ft_i]", "[yd_i]", "[mi_i]",
    "g", "[lb_av]", "[oz_av]", "[stone_av]",
    "l", "L", "[foz_us]", "[foz_br]",
    "s", "min", "h", "d", "wk", "mo", "a", "Hz",
    "K", "Cel", "[degF]",
    "Pa", "bar", "atm", "m[Hg]", "m[H2O]",
    "mol", "kat", "U", "J", "cal", "N", "W", "V",
})  # fmt: skip
"""Any other atom must stand in both units, where it cancels. The library would take an international unit for the
number 1, an equivalent for a mole whatever the ion's charge, and a food Calorie for a calorie."""


@dataclass(frozen=True)
class _Unit:
    quantity: Any
    """None for a valid unit that Pint cannot work with, such as [pH]."""
    atoms: tuple[str, ...]
    annotations: frozenset[str]

    @property
    def opaque(self) -> list[str]:
        return sorted(atom for atom in self.atoms if atom not in CONVERTIBLE)

    @property
    def ratio_of(self) -> frozenset[str]:
        """What a pure number is a ratio of. Volume is left aside, as a percentage is how such a ratio is given."""
        kinds = {str(_registry().from_ucum(atom).dimensionality) for atom in self.atoms if atom in CONVERTIBLE}
        return frozenset(kinds - {"dimensionless", "[length] ** 3"})


def is_ucum(code: str) -> bool:
    return _parse(code) is not None


def is_count(code: str) -> bool:
    """Whether a number with no unit at all is in this unit, as for `1` and `{score}`."""
    return code == "1" or (code.startswith("{") and code.find("}") == len(code) - 1)


@lru_cache(maxsize=1024)
def converter(source: str, target: str, molar_mass: float | None = None) -> Callable[[float], float] | None:
    """None where the conversion is impossible or would rest on a guess. `molar_mass` is in g/mol.

    >>> converter("[degF]", "Cel")(98.6)
    37.0
    """
    if source == target:
        return float
    given, wanted = _parse(source), _parse(target)
    if given is None or wanted is None or not _comparable(given, wanted):
        return None
    quantity = given.quantity
    if molar_mass and quantity.dimensionality != wanted.quantity.dimensionality:
        power = quantity.dimensionality["[substance]"] - wanted.quantity.dimensionality["[substance]"]
        if power:
            quantity = quantity.to_base_units() * _registry().Quantity(molar_mass, "g/mol") ** power
    return _line(quantity, wanted.quantity)


def _comparable(given: _Unit, wanted: _Unit) -> bool:
    if given.quantity is None or wanted.quantity is None or given.opaque != wanted.opaque:
        return False
    # To UCUM an annotation means nothing, yet a D-dimer in mg{FEU}/L is twice that in mg{DDU}/L.
    if given.annotations and wanted.annotations and given.annotations != wanted.annotations:
        return False
    # An HbA1c of 48 mmol/mol is 6.5%, not 4.8%.
    both_ratios = not given.quantity.dimensionality and not wanted.quantity.dimensionality
    return not both_ratios or given.ratio_of == wanted.ratio_of


def _line(given: Any, wanted: Any) -> Callable[[float], float] | None:
    from pint import PintError

    def convert(value: float) -> float:
        return _registry().convert(value * given.magnitude, given.units, wanted.units) / wanted.magnitude

    try:
        offset = convert(0.0)
        slope = (convert(1000.0) - offset) / 1000
        straight = math.isclose(convert(1.0), offset + slope)
    except (PintError, ArithmeticError, ValueError):
        return None
    if not straight or not 0 < slope < math.inf:
        return None
    # Without the rounding 98.6 °F is a hair over 37 °C, and so on the wrong side of a rule's cut.
    return lambda value: round(offset + slope * value, 9) if offset else float(f"{slope * value:.12g}")


@lru_cache(maxsize=1024)
def _parse(code: str) -> _Unit | None:
    from lark import LarkError, Token
    from ucumvert import UcumToPintTransformer

    if len(code) > MAX_UNIT_LENGTH:
        return None
    try:
        tree = _parser().parse(code.replace("[iU]", "[IU]"))
    except LarkError:
        return None
    tokens = list(tree.scan_values(lambda value: isinstance(value, Token)))
    # Pint works out a power in whole numbers, which would take hours for 9999999999 as the exponent.
    if math.prod(abs(int(token)) for token in tokens if token.type == "EXPONENT") > 1000:
        return None
    try:
        quantity = UcumToPintTransformer(_registry()).transform(tree)
    except LarkError:
        quantity = None
    return _Unit(
        _registry().Quantity(1) if isinstance(quantity, str | int | float) else quantity,
        atoms=tuple(str(token) for token in tokens if token.type.startswith("UNIT")),
        annotations=frozenset(token.casefold() for token in tokens if token.type == "ANNOTATION"),
    )


@cache
def _parser() -> Any:
    from ucumvert import get_ucum_parser

    return get_ucum_parser()


@cache
def _registry() -> Any:
    from ucumvert import PintUcumRegistry  # Slow to load, and only FHIR needs it.

    return PintUcumRegistry()
