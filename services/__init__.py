"""Use cases, and the methods beneath them."""
