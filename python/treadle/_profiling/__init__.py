"""Profiles, named ranges and timers."""
