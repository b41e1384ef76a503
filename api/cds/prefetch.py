"""The queries that a CDS client is asked to run, and the patient's record that their results make."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from api.fhir.chart import Chart, IncompleteRecordError, Item, read_chart, unpack
from services.core.errors import InvalidInputError
from services.deployments import fhir_mapping as mapped

PATIENT = "patient={{context.patientId}}"
KINDS = {
    "patient": "Patient",
    "observations": "Observation",
    "components": "Observation",
    "riskAssessments": "RiskAssessment",
    "conditions": "Condition",
    "medicationRequests": "MedicationRequest",
    "medicationStatements": "MedicationStatement",
}


def templates(mapping: mapped.FhirMapping) -> dict[str, str]:
    """No query has `_count`, which a client might honour by dropping results without a trace."""
    queries = {"patient": "Patient/{{context.patientId}}"}
    by_code: list[str] = []
    by_any_code: list[str] = []
    for source in mapping.columns.values():
        match source:
            case mapped.Observation(panels=None):
                by_any_code += source.codes
            case mapped.Observation():
                by_code += (*source.codes, *(source.panels or ()))
            case mapped.RiskAssessment():
                queries["riskAssessments"] = f"RiskAssessment?{PATIENT}"
            case mapped.Diagnosis():
                # Not by code: a record that is coded in another system would then look like one with no diagnoses.
                queries["conditions"] = f"Condition?{PATIENT}"
            case mapped.Medication():
                queries |= {
                    f"m{kind[1:]}s": f"{kind}?{PATIENT}&_include={kind}:medication" for kind in source.resources
                }
    if by_code:
        queries["observations"] = f"Observation?{PATIENT}&code={_any_of(by_code)}"
    if by_any_code:
        queries["components"] = f"Observation?{PATIENT}&combo-code={_any_of(by_any_code)}"
    return queries


def _any_of(codes: Iterable[str]) -> str:
    escaped = (code.replace("\\", "\\\\").replace(",", "\\,").replace("$", "\\$") for code in sorted(set(codes)))
    return ",".join(quote(code, safe=":/") for code in escaped)


def read_prefetch(keys: Iterable[str], prefetch: dict[str, Any], patient_id: str, server: str | None) -> Chart:
    """A key that is absent was not fetched. A key that is null was, and nothing was found."""
    if absent := [key for key in keys if key not in prefetch]:
        raise IncompleteRecordError(
            f"The prefetch lacks {', '.join(absent)}. This service never calls a FHIR server, so satisfy every "
            "template that discovery lists, with null where there is no data."
        )
    chart = read_chart(
        [item for key in keys if prefetch[key] is not None for item in _result(key, prefetch[key])], server
    )
    if chart.patient.id != patient_id:
        raise InvalidInputError("prefetch.patient is not the patient of context.patientId.")
    return chart


def _result(key: str, content: Any) -> list[Item]:
    items = list(unpack(content, f"prefetch.{key}"))
    kinds = {item.kind for item in items}
    if (kinds and KINDS[key] not in kinds) or (key != "patient" and content["resourceType"] != "Bundle"):
        raise IncompleteRecordError(f"prefetch.{key} is not the result of its query for {KINDS[key]} resources.")
    return items
