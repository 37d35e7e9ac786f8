"""Examples of `treadle.sim`."""
