"""Checks that need a process of their own: `python -m programs MODULE.FUNCTION ARGUMENT...`."""
