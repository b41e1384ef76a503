import pytest
from ucumvert import PintUcumRegistry
from ucumvert.xml_util import get_units_with_full_definition

from services.deployments.units import CONVERTIBLE, converter, is_ucum


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (185, "[lb_av]", "kg", 185 * 0.45359237),
        (70, "[in_i]", "cm", 177.8),
        (310.15, "K", "Cel", 37),
        (16, "kPa", "mm[Hg]", 120.01),
        (7.2, "10*3/uL", "10*9/L", 7.2),
        (7200, "/uL", "10*9/L", 7.2),
        (7200, "/uL", "1000/uL", 7.2),
        (135, "g/L", "g/dL", 13.5),
        (2, "u[IU]/mL", "m[iU]/L", 2),
        (1, "ukat/L", "U/L", 60),
        (0.42, "L/L", "%", 42),
        (72, "{beats}/min", "/min", 72),
        (15, "{score}", "1", 15),
        (7.4, "[pH]", "[pH]", 7.4),
    ],
)
def test_units_convert_as_defined(value, source, target, expected):
    assert converter(source, target)(value) == pytest.approx(expected, rel=1e-5)


def test_a_converted_value_lands_exactly_on_a_round_cut():
    assert [converter("[degF]", "Cel")(degrees) for degrees in (98.6, 100.4, 32)] == [37, 38, 0]
    assert converter("g/L", "g/dL")(110) == 11


def test_mass_and_moles_convert_only_by_a_stated_molar_mass():
    assert converter("umol/L", "mg/dL") is None
    assert converter("umol/L", "mg/dL", 113.12)(88.4) == pytest.approx(1, abs=1e-3)
    assert converter("mg/dL", "mmol/L", 180.16)(90) == pytest.approx(5, abs=1e-2)
    assert converter("g/L", "mg/dL", 180.16)(1) == 100


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("kg", "cm"),
        ("mmHg", "mm[Hg]"),
        ("meq/L", "mmol/L"),
        ("[IU]/L", "/L"),
        ("[IU]/mL", "[arb'U]/mL"),
        ("[Cal]", "kcal"),
        ("mmol/mol", "%"),
        ("mg/g", "mmol/mol"),
        ("mg{FEU}/L", "mg{DDU}/L"),
        ("[pH]", "1"),
        ("10*999", "1"),
        ("10*-999", "1"),
        ("99999999999999", "m"),
        ("((9+99)+99)+99", "1"),
        ("Cel/h", "[degF]/h"),
        ("", "1"),
        ("(" * 500, "1"),
    ],
)
def test_a_conversion_that_would_be_a_guess_is_refused(source, target):
    assert converter(source, target) is None


def test_only_ucum_codes_are_units():
    assert all(map(is_ucum, ["mm[Hg]", "[pH]", "mL/min/{1.73_m2}", "1"]))
    assert not any(map(is_ucum, ["mmHg", "bpm", "mg / dL"]))


def test_every_convertible_atom_agrees_with_the_ucum_table():
    registry = PintUcumRegistry()
    # UCUM defines the mole as a pure number, which the library rightly keeps apart.
    atoms = [own for own in get_units_with_full_definition() if own.code_cs in CONVERTIBLE - {"mol", "Cel", "[degF]"}]
    assert len(atoms) > 30
    for atom in atoms:
        ratio = registry.from_ucum(atom.code_cs) / registry.from_ucum(atom.defining_unit)
        assert ratio.to("").magnitude == pytest.approx(float(atom.conversion_factor), rel=1e-5), atom.code_cs
