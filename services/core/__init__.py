"""Errors, progress, configuration."""
