"""Times Treadle beside a plain copy and the peers that are installed: `python -m bench`."""
