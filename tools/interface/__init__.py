"""The record of the public interface. docs/interface.md says how to use it."""
