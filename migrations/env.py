"""Run by `Database.migrate`, inside its transaction and under its lock."""

from alembic import context

from services.storage.base import Base

# The metadata gives constraints their names, by which a later migration can change them.
context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, transactional_ddl=True
)
context.run_migrations()
