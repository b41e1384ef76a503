"""Synthetic FHIR R4 resources, CDS Hooks requests and signed tokens, for tests and benchmarks."""

import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

UCUM = "http://unitsofmeasure.org"
LOCAL = "https://hospital.example/codes"
PATIENT_ID = "p1"
INTENDED_USE = {
    "population": "Synthetic adults",
    "outcome": "death",
    "horizon": "within 5 years",
    "inputs_measured": "At the yearly review",
}


def ago(**interval):
    return (datetime.now(UTC) - timedelta(**interval)).isoformat(timespec="seconds")


def concept(*codes):
    """From `system|code`."""
    return {"coding": [dict(zip(("system", "code"), code.split("|"), strict=True)) for code in codes]}


def quantity(value, unit, **elements):
    return {"value": value, "system": UCUM, "code": unit, **elements}


def resource(kind, **elements):
    """An element given as None is left out."""
    elements = {"subject": {"reference": f"Patient/{PATIENT_ID}"}} | elements
    return {"resourceType": kind} | {name: value for name, value in elements.items() if value is not None}


def patient(**elements):
    usual = {"id": PATIENT_ID, "subject": None, "gender": "female", "birthDate": "1960-06-15"}
    return resource("Patient", **usual | elements)


def observation(code, value=None, unit="1", **elements):
    usual = {"status": "final", "code": concept(code), "effectiveDateTime": ago(hours=1)}
    usual["valueQuantity"] = None if value is None else quantity(value, unit)
    return resource("Observation", **usual | elements)


def condition(code, clinical="active", verification="confirmed", **elements):
    systems = "http://terminology.hl7.org/CodeSystem/condition"
    usual = {
        "code": concept(code),
        "clinicalStatus": clinical and concept(f"{systems}-clinical|{clinical}"),
        "verificationStatus": verification and concept(f"{systems}-ver-status|{verification}"),
    }
    return resource("Condition", **usual | elements)


def medication_request(code, **elements):
    usual = {"status": "active", "intent": "order", "medicationCodeableConcept": code and concept(code)}
    return resource("MedicationRequest", **usual | elements)


def medication_statement(code, **elements):
    return resource(
        "MedicationStatement", **{"status": "active", "medicationCodeableConcept": concept(code)} | elements
    )


def risk_assessment(method, probability, **elements):
    usual = {"status": "final", "method": concept(method), "occurrenceDateTime": ago(hours=1)}
    return resource("RiskAssessment", **usual | {"prediction": [{"probabilityDecimal": probability}]} | elements)


def bundle(*resources, **elements):
    entries = [own if "resourceType" not in own else {"resource": own} for own in resources]
    return {"resourceType": "Bundle", "type": "searchset", "entry": entries, **elements}


def mapping_for(inputs):
    """Maps each of a deployment's inputs, as its endpoint lists them, to an Observation with a local code."""
    columns = {}
    for index, column in enumerate(inputs):
        levels = {f"{LOCAL}|level-{code}": level for code, level in enumerate(column["levels"])}
        reading = {"values": levels} if levels else {"unit": "g"}
        columns[column["name"]] = {"source": "observation", "codes": [f"{LOCAL}|{index}"], "within": "P1Y", **reading}
    return {"time_zone": "UTC", "columns": columns}


def observations_of(subject, inputs, history=0):
    """The subject under `mapping_for(inputs)`, in milligrams, with `history` older results for each number."""
    made = []
    for index, column in enumerate(inputs):
        code, value = f"{LOCAL}|{index}", subject[column["name"]]
        if value is None:
            continue
        if column["levels"]:
            level = concept(f"{LOCAL}|level-{column['levels'].index(value)}")
            made.append(observation(code, valueCodeableConcept=level))
        else:
            made.append(observation(code, value * 1000, "mg"))
            made += [observation(code, hour, "mg", effectiveDateTime=ago(hours=2 + hour)) for hour in range(history)]
    return made


def hook_request(templates, *observations, **prefetch):
    """A call that answers discovery's templates with these Observations. Keywords replace a key's result."""
    by_code = defaultdict(list)
    for own in observations:
        by_code["{system}|{code}".format(**own["code"]["coding"][0])].append(own)
    results = {}
    for key, query in templates.items():
        found = [own for code in query.rpartition("=")[2].split(",") for own in by_code[unquote(code)]]
        results[key] = bundle(*found, total=len(found)) if found else None
    return {
        "hook": "patient-view",
        "hookInstance": str(uuid.uuid4()),
        "context": {"userId": "Practitioner/d1", "patientId": PATIENT_ID},
        "prefetch": results | {"patient": patient()} | prefetch,
    }


@dataclass
class Ehr:
    """A CDS client with a key pair of its own."""

    issuer: str = field(default_factory=lambda: f"https://ehr.example/{uuid.uuid4()}")
    base_url: str = "https://cds.hospital.example"
    algorithm: str = "ES384"
    key: object = field(default_factory=lambda: ec.generate_private_key(ec.SECP384R1()))

    @property
    def name(self):
        return self.issuer[-12:]

    def registration(self, *deployments):
        """The body of PUT /v1/cds-clients/{name}."""
        public = jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.key.public_key(), as_dict=True)
        keys = [public | {"kid": "k1"}]
        return {"issuer": self.issuer, "base_url": self.base_url, "keys": keys, "deployments": list(deployments)}

    def register(self, api, *deployments):
        response = api.http.put(f"/v1/cds-clients/{self.name}", json=self.registration(*deployments))
        assert response.is_success, response.text
        return self

    def discover(self, api):
        return api.http.get("/cds-services", headers=self.headers("/cds-services")).json()["services"]

    def token(self, path, kid="k1", **claims):
        """A claim given as None is left out."""
        now = int(time.time())
        usual = {
            "iss": self.issuer,
            "aud": self.base_url + path,
            "iat": now,
            "exp": now + 300,
            "jti": str(uuid.uuid4()),
        }
        payload = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(payload, self.key, self.algorithm, headers={"kid": kid})

    def headers(self, path, **claims):
        return {"Authorization": f"Bearer {self.token(path, **claims)}"}


def deploy(api, name, **spec):
    """The version in force afterwards."""
    response = api.http.put(f"/v1/deployments/{name}", json={"intended_use": INTENDED_USE, **spec})
    assert response.is_success, response.text
    return response.json()


def inputs_of(api, name):
    return api.get(f"/v1/deployments/{name}/inputs")["inputs"]


def deploy_with_fhir(api, name, **spec):
    """A deployment under `mapping_for` its inputs, which are returned."""
    deploy(api, name, **spec)
    inputs = inputs_of(api, name)
    deploy(api, name, **spec, fhir=mapping_for(inputs))
    return inputs
