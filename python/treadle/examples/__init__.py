"""Example programs. `python -m treadle.examples` lists them."""

from pathlib import Path as _Path

__all__ = ["get_asset_directory"]


def get_asset_directory() -> str:
    """The folder of the files that the examples load, such as cartpole.urdf."""
    return str(_Path(__file__).with_name("assets"))
