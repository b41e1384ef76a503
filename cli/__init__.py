"""The casewise command."""
