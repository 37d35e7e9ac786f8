"""A million calls of every kind, to show that memory stays flat."""
