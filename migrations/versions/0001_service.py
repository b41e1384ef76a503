"""Keys, datasets, jobs and their results."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _listed(
        "api_keys",
        _required("name", sa.Text),
        _required("role", sa.Text),
        _required("digest", sa.Text, unique=True),
        sa.Column("deployments", sa.JSON),
        sa.Column("revoked_at", sa.Double),
    )
    _requested(
        "datasets",
        _required("filename", sa.Text),
        _required("fingerprint", sa.Text),
        _required("size", sa.BigInteger),
        _required("rows", sa.Integer),
        _required("read_options", sa.JSON),
        _required("columns", sa.JSON),
        _required("notes", sa.JSON),
        # Last, because SQLite reads through a value to reach the columns behind it.
        _required("parquet", sa.LargeBinary),
    )
    _requested(
        "jobs",
        _required("kind", sa.Text),
        _required("dataset_id", sa.Text, index=True),
        _required("settings", sa.JSON),
        _required("status", sa.Text, index=True),
        sa.Column("stage", sa.Text),
        _required("progress", sa.Double),
        _required("attempt", sa.Integer),
        _required("interrupted", sa.Integer),
        _required("cancel_requested", sa.Boolean),
        _required("queued_at", sa.Double),
        *(sa.Column(name, sa.Double) for name in ("lease_until", "deadline", "started_at", "finished_at")),
        sa.Column("result", sa.JSON),
        sa.Column("error", sa.Text),
    )
    _result("cross_validations", _required("model", sa.JSON))
    op.create_table(
        "subject_results",
        _part_of("cross_validations", "cross_validation_id", primary_key=True),
        _part_of("datasets", "dataset_id", index=True),
        _required("parquet", sa.LargeBinary),
    )
    _result(
        "rule_sets",
        _required("cross_validation_id", sa.Text),
        _required("figures", sa.JSON),
        _required("scoring", sa.JSON),
    )
    op.create_table(
        "rules",
        _part_of("rule_sets", "rule_set_id", primary_key=True),
        _required("position", sa.Integer, primary_key=True),
        _required("category", sa.Text),
        _required("text", sa.Text),
        _required("conditions", sa.JSON),
        _required("details", sa.JSON),
    )
    _result("models", _required("formula", sa.JSON), _required("figures", sa.JSON))
    _result("validations", _part_of("rule_sets", "rule_set_id", index=True))


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _part_of(table: str, name: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.Text, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _listed(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name, _required("id", sa.Text, primary_key=True), _required("created_at", sa.Double, index=True), *columns
    )


def _requested(name: str, *columns: sa.Column[Any]) -> None:
    _listed(name, sa.Column("request_key", sa.Text, unique=True), sa.Column("request_digest", sa.Text), *columns)


def _result(name: str, *columns: sa.Column[Any]) -> None:
    _listed(
        name,
        _required("job_id", sa.Text, unique=True),
        _required("dataset_id", sa.Text, index=True),
        _required("provenance", sa.JSON),
        _required("summary", sa.JSON),
        *columns,
    )
