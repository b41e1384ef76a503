"""The Celery app, its task and the lease sweeper."""
