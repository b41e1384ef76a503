"""Deployments, their history, and CDS Hooks clients."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "deployments",
        sa.Column("name", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("rule_set_id", sa.Text, _protects("rule_set_id", "rule_sets"), index=True),
        sa.Column("model_id", sa.Text, _protects("model_id", "models"), index=True),
        sa.PrimaryKeyConstraint("name", name="pk_deployments"),
    )
    op.create_table(
        "deployment_versions",
        sa.Column("name", sa.Text),
        sa.Column("version", sa.Integer),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("key_id", sa.Text, nullable=False),
        sa.Column("restores", sa.Integer),
        sa.Column("rolls_back_to", sa.Integer),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("name", "version", name="pk_deployment_versions"),
    )
    op.create_table(
        "cds_clients",
        sa.Column("name", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_cds_clients"),
        sa.UniqueConstraint("issuer", name="uq_cds_clients_issuer"),
    )
    op.create_table(
        "spent_tokens",
        sa.Column("digest", sa.Text),
        sa.Column("kept_until", sa.Double, nullable=False, index=True),
        sa.PrimaryKeyConstraint("digest", name="pk_spent_tokens"),
    )


def _protects(column: str, table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", name=f"fk_deployments_{column}", ondelete="RESTRICT")
