"""Other libraries, a module each. Those that are not installed are left out."""

import importlib
from collections.abc import Iterable
from typing import cast

from ..contender import Peer

PEERS = ("opencv", "torchvision", "cvcuda")


def installed(names: Iterable[str]) -> list[Peer]:
    peers = []
    for name in names:
        try:
            peers.append(cast(Peer, importlib.import_module(f".{name}", __name__)))
        except ImportError as error:
            print(f"Leaving out {name}: {error}")
    return peers
