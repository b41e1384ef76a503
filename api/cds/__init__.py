"""Deployments as CDS Hooks services."""
