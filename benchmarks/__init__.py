"""Timings beside the peers."""
