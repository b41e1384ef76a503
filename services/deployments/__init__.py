"""Stable names for rule sets and models, and the hospital systems that may call them."""
